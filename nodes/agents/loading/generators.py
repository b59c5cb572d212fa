"""Gives each node global random generators of its own, even if it shares its process with other nodes."""

import hashlib
import sys
from typing import Any, ClassVar

# By module: its functions that seed, read and restore the generator.
_GLOBAL = {
    "random": ("seed", "getstate", "setstate"),
    "numpy.random": ("seed", "get_state", "set_state"),
    "torch.random": ("manual_seed", "get_rng_state", "set_rng_state"),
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
        import numpy.random  # noqa: F401  (numpy would import it only when it is first used)

        GlobalGenerators._active = self
        for name in _GLOBAL.keys() & sys.modules.keys():
            seed, read, restore = (getattr(sys.modules[name], each) for each in _GLOBAL[name])
            if last:
                last._states[name] = read()
            if name in self._states:
                restore(self._states[name])
            else:
                seed(self._seed)
