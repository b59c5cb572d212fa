"""Writes the zip that the competition's organisers take: a project to build, and all that the agent needs."""

import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import requires, version
from pathlib import Path
from textwrap import shorten

import msgspec

from geofriends import launch, msgs, nodes, sim
from geofriends.launch.entry import interpreter
from geofriends.launch.entry.build import constants
from geofriends.launch.entry.packing import pack
from geofriends.launch.entry.protocol import HOME, Entry, Platform, Submission
from geofriends.msgs.files import replacing

_NODES_NEED = {"defusedxml", "msgspec", "numpy", "psutil", "pymunk", "pyyaml", "pyzmq"}
_NEVER_IMPORTED = {"bench", "checks", "draw", "report", "viewer", "__pycache__"}
_PYTHON = HOME / "python"
_SITE = _PYTHON / "lib" / interpreter.NAME / "site-packages"

Files = dict[Path, Path | str]  # a file or a text, by its place in the zip


def write_submission(
    target: Path,
    entry: Entry,
    wait: float,
    requirements: Path | None,
    platform: Platform,
    say: Callable[[str], None],
    track: Callable[[list[Path]], Iterable[Path]] = iter,
) -> None:
    packing = pack(entry)
    needed = _NODES_NEED | packing.libraries
    ours = [
        each
        for each in requires("geofriends") or ()
        if re.split(r"[^\w-]", each)[0] in needed and ";" not in each
    ]
    with tempfile.TemporaryDirectory() as folder, replacing(target) as draft:
        draft.touch()  # before the downloads, in case it cannot be written
        pins = Path(folder, "pins.txt")
        chosen = interpreter.resolve([*ours, *sorted(packing.libraries)], requirements, platform, pins)
        say(f"fetching {interpreter.NAME} for {platform}")
        files = _under(_PYTHON, interpreter.fetch_python(Path(folder, "python"), platform))
        say(f"fetching {', '.join(each.split()[0] for each in chosen)}")
        files |= _under(
            _SITE, interpreter.fetch_libraries(Path(folder, "site"), pins, requirements, platform)
        )
        files |= _under(_SITE, _geofriends()) | _under(_SITE, packing.installed.items())
        files |= _under(HOME / "agent", packing.own.items())
        files |= _project(Submission(packing.entry, platform, "numba" in needed), wait)
        own = [str(place) for place in sorted([*packing.own, *packing.installed])]
        say(f"packing {len(files):,} files" + (f"; yours are {shorten(', '.join(own), 300)}" if own else ""))
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for place in track(list(files)):
                if isinstance(source := files[place], str):
                    archive.writestr(_plain_file(place), source)
                else:
                    archive.write(source, place)


def _project(submission: Submission, wait: float) -> Files:
    here, python = Path(__file__).parent, _PYTHON / "bin" / interpreter.NAME
    release = Path("..", "..")  # the way back from the game's folder
    project = (here / "Entry.csproj").read_text().replace("$(Python)", str(python))
    return {
        Path("GeometryFriendsAgents.csproj"): project,
        Path("Entry.cs"): here / "Entry.cs",
        Path("Built.cs"): constants(submission.entry, wait, release / python, str(release / HOME / "agent")),
        HOME / "agent" / Submission.FILE: msgspec.json.encode(submission).decode(),
    }


def _geofriends() -> Iterator[tuple[Path, Path | str]]:
    for package in (msgs, sim, nodes, launch):
        folder = Path(package.__file__ or "").parent
        for file in sorted(folder.rglob("*")):
            place = Path(*package.__name__.split("."), file.relative_to(folder))
            if file.suffix in (".py", ".xml", ".toml") and not _NEVER_IMPORTED.intersection(place.parts):
                yield place, file
    number = version("geofriends")
    yield Path(f"geofriends-{number}.dist-info/METADATA"), f"Name: geofriends\nVersion: {number}\n"


def _under(folder: Path, files: Iterable[tuple[Path, Path | str]]) -> Files:
    return {folder / place: source for place, source in files}


def _plain_file(place: Path) -> zipfile.ZipInfo:
    """By default, only its owner could read it."""
    info = zipfile.ZipInfo(str(place))
    info.external_attr, info.compress_type = 0o100644 << 16, zipfile.ZIP_DEFLATED
    return info
