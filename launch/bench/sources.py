"""The files that a benchmark's runs depend on."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from geofriends import launch, msgs, nodes, sim
from geofriends.nodes.agents.registry import is_file
from geofriends.sim.levels import BUNDLED


@cache
def snapshot(world: str, planners: tuple[str, ...]) -> dict[str, bytes]:
    """By path: the level file, the planner files, and the neighbouring modules that those import."""
    files = {} if world in BUNDLED else {Path(world): Path(world).read_bytes()}
    for spec in filter(is_file, planners):
        planner = Path(spec.rpartition(":")[0])
        unread = [planner]
        while unread:
            if (path := unread.pop()) not in files:
                files[path] = path.read_bytes()
                unread += filter(Path.is_file, _imported(files[path], path, planner.parent))
    return {str(path): data for path, data in sorted(files.items())}


def _imported(source: bytes, path: Path, root: Path) -> Iterator[Path]:
    """Where each import would be if it were a neighbour, including those inside functions."""
    try:
        statements = list(ast.walk(ast.parse(source)))
    except SyntaxError:
        return  # the run that imports it will say so
    for node in statements:
        if isinstance(node, ast.Import | ast.ImportFrom):
            package, level = (node.module or "", node.level) if isinstance(node, ast.ImportFrom) else ("", 0)
            for alias in node.names:
                place = path.parents[level - 1] if level else root
                for part in filter(None, f"{package}.{alias.name}".split(".")):
                    place /= part
                    yield from (place.with_suffix(".py"), place / "__init__.py")


@cache
def code_digest() -> str:
    """Changes with any edit to geofriends, which its version number does not."""
    digest = hashlib.sha256()
    for package in (msgs, sim, nodes, launch):
        folder = Path(package.__path__[0])
        for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.xml")]):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
