"""Finds and hashes the files that make a plug-in what it is."""

import ast
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path


def follow_imports(
    files: Iterable[Path], locate: Callable[[str, bool], Path | None]
) -> tuple[set[Path], set[str]]:
    """The files with all that they import, also inside functions; and the top-level names left unfollowed.

    `locate` gives the folder in which a top-level module is one of the plug-in's own. It is also told whether
    an `import` statement names the module, as none would for one that a library generates.
    """
    found, foreign, unread = set[Path](), set[str](), list(files)
    while unread:
        if (file := unread.pop()) in found or not file.is_file():
            continue
        found.add(file)
        if file.name == "__init__.py":
            unread += file.parent.rglob("*.py")
        for name, level, is_statement in _imports(file, _stamp(file)):
            top = name.partition(".")[0]
            if (place := file.parents[level - 1] if level else locate(top, is_statement)) is None:
                foreign.add(top)
                continue
            for part in filter(None, name.split(".")):
                place /= part
                unread += place.with_suffix(".py"), place / "__init__.py"
    return found, foreign


def file_hash(file: Path) -> str:
    try:
        return _hash(file, _stamp(file))
    except FileNotFoundError:
        return "missing"


def _stamp(file: Path) -> tuple[int, int, int]:
    status = file.stat()
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size


@lru_cache(maxsize=4096)
def _hash(file: Path, stamp: object) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:16]


@lru_cache(maxsize=4096)
def _imports(file: Path, stamp: object) -> list[tuple[str, int, bool]]:
    try:
        return list(_imported_names(ast.parse(file.read_bytes()))) if file.suffix == ".py" else []
    except (SyntaxError, ValueError):
        return []  # importing it will say so


def _imported_names(tree: ast.AST) -> Iterator[tuple[str, int, bool]]:
    """Each with the number of dots before it, and whether a statement names it."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from ((alias.name, 0, True) for alias in names)
            case ast.ImportFrom(module, names, level):
                yield from ((f"{module or ''}.{alias.name}", level, True) for alias in names)
            case ast.Call(function, [ast.Constant(str(name)), *_]):
                if ast.unparse(function).endswith(("import_module", "__import__")) and name[:1] != ".":
                    yield name, 0, False
            case ast.Constant(str(name)) if re.fullmatch(r"[\w/]+\.py", name):  # perhaps run by its path
                yield name.removesuffix(".py").replace("/", "."), 1, False
