"""Gives each plug-in modules of its own, so that two may each have a `helpers.py`."""

import site
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import ClassVar

_STANDARD = [sysconfig.get_path("stdlib"), str(sysconfig.get_config_var("DESTSHARED"))]
_INSTALLED = [
    entry for entry in sys.path if entry and any(Path(entry).glob("*.dist-info/RECORD"))
]  # by pip --target
_LIBRARIES = [
    Path(folder).resolve()
    for folder in (*_STANDARD, *site.getsitepackages(), site.getusersitepackages(), *_INSTALLED)
]


def is_library(path: Path) -> bool:
    return any(map(path.resolve().is_relative_to, _LIBRARIES))


FIRST_PATH = [Path(entry).resolve() for entry in sys.path if not is_library(Path(entry))]


class ImportScope:
    """A plug-in's part of `sys.path` and `sys.modules`. One scope is active at a time.

    Its modules keep their plain names, so `importlib`, `pickle` and process pools work as in a script.
    """

    _active: ClassVar["ImportScope | None"] = None

    def __init__(self, folders: Sequence[Path] = (), package: str = "") -> None:
        """It owns `package`, and whatever it imports from outside the libraries' folders."""
        self._home = [*folders, *FIRST_PATH]
        self._path = [*_STANDARD, *map(str, folders)] if folders else []
        self._package = package
        self._modules: dict[str, ModuleType] = {}

    def activate(self) -> None:
        """Call it before any of the plug-in's code. It stays active, for the plug-in's threads."""
        if ImportScope._active is not self:
            if ImportScope._active:
                ImportScope._active._leave()
            ImportScope._active = self
            self._outer_path, self._known = list(sys.path), set(sys.modules)
            sys.path[:0] = self._path
            sys.modules.update(self._modules)

    def files(self) -> list[Path]:
        """Of the modules that it has imported so far, less any that a library may have generated."""
        self._take_stock()
        files = [Path(file) for module in self._modules.values() if (file := vars(module).get("__file__"))]
        return [file for file in files if not self.is_cache(file.parent)]

    def folders(self) -> list[Path]:
        """Where its imports are looked for, libraries aside."""
        self._take_stock()
        return [Path(entry).resolve() for entry in self._path if not is_library(Path(entry))]

    def _leave(self) -> None:
        self._take_stock()
        sys.path[:] = [entry for entry in sys.path if entry not in self._path or entry in self._outer_path]
        for name in self._modules:
            sys.modules.pop(name, None)
        # joblib keeps one pool for the whole process, and its workers have this scope's modules.
        if pool := getattr(sys.modules.get("joblib.externals.loky.reusable_executor"), "_executor", None):
            pool.shutdown(kill_workers=True)

    def _take_stock(self) -> None:
        if ImportScope._active is self:
            added = [entry for entry in sys.path if entry not in self._outer_path or entry in self._path]
            self._path = list(dict.fromkeys(added))
            new = sys.modules.keys() - self._known
            self._known |= new
            self._modules |= {name: sys.modules[name] for name in new if self._owns(name)}

    def _owns(self, name: str) -> bool:
        attributes, top = getattr(sys.modules[name], "__dict__", {}), name.partition(".")[0]
        place = attributes.get("__file__") or next(iter(attributes.get("__path__") or ()), "")
        if top == "geofriends" or not Path(place).is_absolute():
            return False
        if any(Path(place).is_relative_to(entry) for entry in self._path if entry not in _STANDARD):
            return not is_library(Path(place))
        # Compiled libraries, such as a numpy on PYTHONPATH, cannot be imported twice.
        if top == self._package:
            return not place.endswith(".so")
        return not (is_library(Path(place)) or place.endswith(".so") or _has_extensions(top))

    def is_cache(self, folder: Path) -> bool:
        """Libraries write modules into temporary folders, and into hidden ones in the user's home."""
        folder, temporary = folder.resolve(), Path(tempfile.gettempdir()).resolve()
        return any(
            (each.parent == temporary or (each.parent == Path.home().resolve() and each.name[:1] == "."))
            and not any(home.is_relative_to(each) for home in self._home)
            for each in (folder, *folder.parents)
        )


@cache
def _has_extensions(package: str) -> bool:
    return any(any(Path(each).rglob("*.so")) for each in getattr(sys.modules.get(package), "__path__", ()))
