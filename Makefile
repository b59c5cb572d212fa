PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint

run: .venv/has-all
	$(BIN)/gf launch circle

test: .venv/has-test
	$(BIN)/pytest -n 2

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
