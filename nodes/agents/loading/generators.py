"""Gives each node global random generators of its own, even if it shares its process with other nodes."""

import hashlib
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, ClassVar

# By module: its functions that seed, read and restore the generator.
_GLOBAL = {
    "random": ("seed", "getstate", "setstate"),
    "numpy.random": ("seed", "get_state", "set_state"),
    "torch": ("manual_seed", "get_rng_state", "set_rng_state"),
}


class GlobalGenerators:
    """They start from a seed, so that nothing depends on what the process has played before."""

    _active: ClassVar["GlobalGenerators | None"] = None

    def __init__(self, *seed: object) -> None:
        self._seed = int.from_bytes(hashlib.sha256(repr(seed).encode()).digest()[:4])
        self._states: dict[str, Any] = {}

    def activate(self) -> None:
        """Call it before any of a plug-in's code."""
        if (last := GlobalGenerators._active) is self:
            return
        GlobalGenerators._active = self
        for name in _GLOBAL.keys() & sys.modules.keys():
            _, read, restore = (getattr(sys.modules[name], each) for each in _GLOBAL[name])
            if last:
                last._states[name] = read()
            if name in self._states:
                restore(self._states[name])
            else:
                self._start(name)
        if GlobalGenerators not in sys.meta_path:
            sys.meta_path.insert(0, GlobalGenerators)

    def _start(self, name: str) -> None:
        getattr(sys.modules[name], _GLOBAL[name][0])(self._seed)

    @classmethod
    def find_spec(cls, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        """As an import hook, it seeds a library that is first imported in the middle of a run."""
        spec: Any = PathFinder.find_spec(name, path) if name in _GLOBAL else None
        if spec and spec.loader:
            run = spec.loader.exec_module

            def run_and_seed(module: object) -> None:
                run(module)
                assert cls._active
                cls._active._start(name)

            spec.loader.exec_module = run_and_seed
        return spec or None
