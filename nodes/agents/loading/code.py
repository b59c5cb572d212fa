"""Imports a plug-in's code, and imports it again once it has been edited."""

import contextlib
import importlib
import importlib.util
import itertools
import os
import sys
import time
from functools import cache
from importlib.metadata import EntryPoint, packages_distributions, version
from pathlib import Path
from types import ModuleType

from geofriends.msgs.game import Role
from geofriends.nodes.agents.loading import reaper
from geofriends.nodes.agents.loading.imports import ImportScope, is_library
from geofriends.nodes.agents.loading.sources import file_hash, follow_imports

Origin = Path | EntryPoint


class Code:
    """One import of a planner file, or of an installed planner's module."""

    module: ModuleType
    _packages: set[str] | None  # its own among the libraries, if it is installed there

    def __init__(self, origin: Origin) -> None:
        self.origin, self._imported_ns = origin, time.time_ns()
        self._data: set[tuple[str, Path, str]] = set()
        importlib.invalidate_caches()
        reaper.start()
        if isinstance(origin, Path):
            packages = list(itertools.takewhile(_is_package, origin.parents))
            self.root, self._packages = origin.parents[len(packages)], None
            self._first = [origin, *(package / "__init__.py" for package in packages)]
            self.scope = ImportScope(folders=[origin.parent, self.root])
            self.scope.activate()
        else:
            package = origin.module.partition(".")[0]
            self.scope = ImportScope(package=package)
            self.scope.activate()
            self._locate_package(package, origin)
        _drop_old_bytecode(self._sources()[0])
        self.module = (
            _import_file(origin, self.root)
            if isinstance(origin, Path)
            else importlib.import_module(origin.module)
        )
        self._hashes = self.hashes()

    def declare(self, owner: str, folder: Path, patterns: tuple[str, ...]) -> None:
        """Counts data files as part of one of its classes."""
        for pattern in patterns:
            if not (files := _matching(folder, pattern)):
                raise FileNotFoundError(f"no data file matches {pattern!r} in {folder}")
            self._data.add((owner, folder, pattern))
            self._hashes = {self._name(file): file_hash(file) for file in files} | self._hashes

    def files(self, owner: str | None = None) -> list[Path]:
        """Its modules, with the data of one class or of all."""
        data = (_matching(folder, pattern) for each, folder, pattern in self._data if owner in (each, None))
        return sorted(self._sources()[0].union(*data))

    def hashes(self, owner: str | None = None) -> dict[str, str]:
        """Of its files as they are now, by names that are the same on every machine."""
        return {self._name(file): file_hash(file) for file in self.files(owner)}

    def libraries(self) -> dict[str, str]:
        """The versions of the installed packages that it imports."""
        names = self._sources()[1] - sys.stdlib_module_names - {"geofriends"}
        return {each: version(each) for name in sorted(names) for each in _providers().get(name, ())}

    def is_edited(self) -> bool:
        now = self.hashes()
        # A module whose name was computed is known only once it has been imported.
        late = (self.root / name for name in now.keys() - self._hashes.keys())
        return not self._hashes.items() <= now.items() or any(
            file.stat().st_ctime_ns > self._imported_ns for file in late
        )

    def _name(self, file: Path) -> str:
        return os.path.relpath(file, self.root)

    def _sources(self) -> tuple[set[Path], set[str]]:
        folders = [self.root, *self.scope.folders()]

        def locate(name: str, is_statement: bool) -> Path | None:
            if name in sys.stdlib_module_names or name == "geofriends":
                return None
            own = folders if self._packages is None or name in self._packages else folders[1:]
            own = [each for each in own if is_statement or each == self.root or not self.scope.is_cache(each)]
            return next(
                (each for each in own if (each / f"{name}.py").exists() or _holds_code(each / name)), None
            )

        return follow_imports([*self._first, *(file.resolve() for file in self.scope.files())], locate)

    def _locate_package(self, package: str, entry: EntryPoint) -> None:
        if (spec := importlib.util.find_spec(package)) is None:
            raise ModuleNotFoundError(f"No module named {package!r}")
        place = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or "")).resolve()
        self.root, self._first = place.parent, [place, *place.rglob("*.py")]
        installed = (entry.dist and entry.dist.files) or ()
        own = {package, *(file.parts[0].removesuffix(".py") for file in installed)}
        self._packages = own if is_library(place) else None


_providers = cache(packages_distributions)
_latest: dict[object, dict[Role | None, Code]] = {}


def current_code(origin: Origin, role: Role | None) -> Code:
    """As it is on the disk now. Each role has its own, so that two agents share no variable."""
    copies = _latest.setdefault(origin if isinstance(origin, Path) else origin.module, {})
    if role is None:
        role = next(iter(copies), None)
    code = copies.pop(role, None) or copies.pop(None, None)
    copies[role] = code if code and not code.is_edited() else Code(origin)
    return copies[role]


def _import_file(file: Path, root: Path) -> ModuleType:
    """Under its own name if that is free, so that a spawned process can import it too."""
    parts = [part for part in file.relative_to(root).with_suffix("").parts if part != "__init__"]
    top = None if "." in file.stem or parts[0] in sys.modules else importlib.util.find_spec(parts[0])
    if top and Path(top.origin or "").is_relative_to(root):
        return importlib.import_module(".".join(parts))
    spec = importlib.util.spec_from_file_location(f"{file.stem.replace('.', '_')}_planner", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _drop_old_bytecode(files: set[Path]) -> None:
    """Python misses an edit that keeps a file's size and second, and numba one to a callee's file."""
    edited = max((file.stat().st_ctime_ns for file in files), default=0)
    for file in files:
        bytecode = Path(importlib.util.cache_from_source(str(file)))
        for cached in (bytecode, *bytecode.parent.glob(f"{file.stem}.*.nbi")):
            with contextlib.suppress(OSError):
                if cached.stat().st_mtime_ns <= edited and not is_library(file):
                    cached.unlink()


def _is_package(folder: Path) -> bool:
    return "." not in folder.name and (folder / "__init__.py").is_file()


def _holds_code(folder: Path) -> bool:
    return any(folder.glob("*.py"))


def _matching(folder: Path, pattern: str) -> list[Path]:
    """A pattern is a file, a folder or a glob."""
    path = Path(os.path.normpath(folder / Path(pattern).expanduser()))
    start = folder if path.is_relative_to(folder) else Path(path.anchor)
    found = [path] if path.exists() else start.glob(str(path.relative_to(start)))
    files = (file for each in found for file in (each, *each.rglob("*")))
    return [file for file in files if file.is_file() and "__pycache__" not in file.parts]
