"""The cache of compiled code, on a tiny model that takes a fraction of a second to compile."""

import resource
import sys
from types import ModuleType

import numba
import pytest

SOURCES = {
    "tiny_rules": """
from typing import NamedTuple
GAIN, OFFSET = 2, 1
class Pair(NamedTuple):
    a: int
    b: int
""",
    "tiny_callee": """
import tiny_rules
from tiny_rules import OFFSET
from geofriends.sim.compiled.jit import inner
@inner
def scaled(x):
    return x * tiny_rules.GAIN + OFFSET
""",
    "tiny_model": """
from tiny_callee import scaled
from geofriends.sim.compiled.jit import kernel
@kernel
def model(pair):
    return scaled(pair.a)
""",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Loads the model anew, with an edit. Gives its answer, and whether that came from the cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    for name, text in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(text)

    def run(old="", new=""):
        for name, text in SOURCES.items():
            monkeypatch.setitem(sys.modules, name, module := ModuleType(name))
            exec(compile(text.replace(old, new), tmp_path / f"{name}.py", "exec"), vars(module))
        answer = module.model(sys.modules["tiny_rules"].Pair(10, 20))
        return answer, bool(module.model.stats.cache_hits)

    return run


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:1000] + bytes(byte ^ 1 for byte in data[1000:1100]) + data[1100:],
    ],
    ids=["emptied", "cut", "garbled"],
)
def test_a_damaged_cache_is_compiled_again_and_mended(run, tmp_path, damage):
    assert run() == (21, False)
    (file,) = tmp_path.glob("cache/*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(21, False), (21, True)]


def test_an_edit_in_another_module_is_never_played_stale(run):
    assert run() == (21, False)
    assert run("= 2, 1", "= 3, 1") == (31, False)
    assert run("= 2, 1", "= 2, 5") == (25, False)
    assert run("+ OFFSET", "- OFFSET") == (19, False)
    assert run("a: int\n    b: int", "b: int\n    a: int") == (41, False)
    assert run() == (21, True)


def test_it_runs_with_no_folder_to_write_to(run, tmp_path, monkeypatch):
    for name in ("cache", "__pycache__", "home"):
        (tmp_path / name).touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    assert [run(), run()] == [(21, False), (21, False)]


def test_it_runs_on_a_full_disk_and_leaves_nothing_there(run, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        result = run()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result == (21, False)
    assert not list(tmp_path.glob("cache/*/*"))


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: patch.setitem(sys.modules, "geofriends.sim.compiled.cache", None),
        lambda patch: patch.setattr("numba.core.caching.FunctionCache.__init__", lambda self: None),
        lambda patch: patch.delattr("numba.core.caching.CompileResultCacheImpl.reduce"),
        lambda patch: patch.setattr("numba.core.caching.CompileResultCacheImpl.rebuild", None),
    ],
    ids=["no import", "another constructor", "no way to save", "no way to load"],
)
def test_it_runs_with_a_numba_whose_internals_have_changed(run, monkeypatch, change):
    change(monkeypatch)
    assert [run(), run()] == [(21, False), (21, False)]


def test_an_edit_in_a_shared_function_is_never_played_stale(run, monkeypatch):
    callee = SOURCES["tiny_callee"].replace("inner\n@inner", "share") + "share(scaled)"
    monkeypatch.setitem(SOURCES, "tiny_callee", callee)
    assert [run(), run("+ OFFSET", "- OFFSET"), run()] == [(21, False), (19, False), (21, True)]
