"""Compiles the agent DLL into a kit."""

import json
import sys
import tempfile
from pathlib import Path

import msgspec

from geofriends.launch.entry.protocol import Entry
from geofriends.msgs.errors import UserError
from geofriends.msgs.files import replacing
from geofriends.sim.levels.reading import LevelError, load_world
from geofriends.sim.official.kit import compile_csharp
from geofriends.sim.official.reading import load_faults

_MODULE = "geofriends.launch.entry"


def build(kit: Path, entry: Entry, wait: float, overwrite: bool) -> Path:
    """`wait` is the most milliseconds of a frame that the game is kept waiting for a move."""
    target = kit / "Agents" / "geofriends.dll"
    if target.exists() and not overwrite and _MODULE.encode("utf-16-le") not in target.read_bytes():
        raise UserError(f"{target} was not built by `gf entry`; move it, or pass --overwrite")
    _check_worlds(kit)
    with tempfile.TemporaryDirectory() as folder:
        built, output = Path(folder, "Built.cs"), Path(folder, target.name)
        built.write_text(constants(entry, wait, Path(sys.executable)))
        compile_csharp(kit, Path(__file__).with_name("Entry.cs"), output, "-target:library", str(built))
        target.parent.mkdir(exist_ok=True)
        with replacing(target) as draft:
            draft.write_bytes(output.read_bytes())
    return target


def constants(entry: Entry, wait: float, python: Path, folder: str = "") -> str:
    """The class Built. Its paths start from the game's folder. Only a submission has a `folder`."""
    # ASCII JSON is also a C# string, and passes through a pipe in any locale.
    texts = {"Python": str(python), "Folder": folder, "Module": _MODULE}
    texts["Entry"] = json.dumps(msgspec.to_builtins(entry))
    lines = [f"public const string {name} = {json.dumps(text)};" for name, text in texts.items()]
    return "\n    ".join(["static class Built {", *lines, f"public const double Wait = {wait};"]) + "\n}\n"


def _check_worlds(kit: Path) -> None:
    """The game hangs on a level that it cannot load, before it calls the entry."""
    for path in sorted(kit.glob("Levels/*.xml")):
        try:
            world = load_world(path)
        except LevelError:
            continue  # our reader's limits are not the game's
        for number in world.numbers:
            if fault := next(load_faults(world, number), None):
                raise UserError(
                    f"{path}, level {number}: the official game cannot load it: {fault}; "
                    "move the file away, or replace it with what `gf levels WORLD -o OUT.xml` writes"
                )
