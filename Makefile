PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest

.PHONY: run test test-lowest lint renew-logs

run: .venv/has-all
	$(BIN)/gf launch circle

test: .venv/has-test
	$(BIN)/pytest -n 2 --durations=20

test-lowest: $(LOWEST)/has-test
	$(LOWEST)/bin/pytest -n 2

renew-logs: .venv/has-test
	$(BIN)/python tests/replay/renew.py

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	$(BIN)/python -m compileall -q msgs sim nodes launch
	touch $@

# A new environment each time, because uv keeps any installed version that fits.
$(LOWEST)/has-test: pyproject.toml
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet --disable-pip-version-check uv
	$(LOWEST)/bin/uv pip install --quiet --compile-bytecode --python $(LOWEST) \
		--resolution lowest-direct --editable ".[test]"
	touch $@
