"""Does with a submission what the organisers do: extracts it, puts their game in, builds it, and plays."""

import contextlib
import csv
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from geofriends.launch.entry.protocol import HOME, PLATFORMS, Submission
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import Level, role_of
from geofriends.sim.levels.reading import load_world
from geofriends.sim.levels.writing import world_xml
from geofriends.sim.official.kit import INSTALL_MONO

RELEASE = Path("GeometryFriendsGame", "Release")
_BUILD_SECONDS, _SPARE_SECONDS = 1800, 600  # the second is beyond a level's time limit

Result = dict[str, str]  # a row of the game's results file


def rehearse(
    kit: Path, archive: Path, levels: Sequence[Level], say: Callable[[str], None]
) -> Iterator[Result]:
    """With no `levels`, it plays the first of each bundled world that the entry can play."""
    submission = _read(archive)
    if sys.platform != "linux":
        raise UserError("a rehearsal needs Linux")
    if (here := PLATFORMS.get(platform.machine())) != submission.platform:
        raise UserError(
            f"{archive} is for {submission.platform}, and cannot run on this machine; "
            f"rehearse a copy that is made with --platform {here or submission.platform}"
        )
    levels = levels or [load_world(role).level(1) for role in submission.entry.agents]
    for level in levels:
        if role_of(level.starts) not in submission.entry.agents:
            raise UserError(f"{archive} cannot play the characters of {level.world}, level {level.number}")
    # The game numbers a file's levels from 1, so copies put each at its own number.
    worlds = [world_xml([level] * level.number) for level in levels]
    builder = shutil.which("msbuild") or shutil.which("xbuild")  # Debian has only its forerunner
    if not builder:
        raise UserError(f"a rehearsal needs msbuild or xbuild; {INSTALL_MONO}")
    display = [] if os.environ.get("DISPLAY") else ["xvfb-run", "-a"]
    if display and not shutil.which(display[0]):
        raise UserError("the game needs a display; on a machine without one, install Xvfb")

    with tempfile.TemporaryDirectory() as name:
        folder, game = Path(name), Path(name, RELEASE)
        say(f"extracting {archive}")
        _extract(archive, folder)
        shutil.copytree(kit, game, ignore=shutil.ignore_patterns("Agents", "Levels", "Results"))
        game.chmod(0o755)  # the kit may be read-only
        (game / "Levels").mkdir()
        say("building, which also compiles the agent")
        said = _run([builder], folder, _BUILD_SECONDS)
        if fault := re.search(r"geofriends: (cannot play .*)|(.*: error .*)", said):
            raise UserError(f"the build of {archive} fails: {(fault[1] or fault[2]).strip()}")
        for level, world in zip(levels, worlds, strict=True):
            say(f"playing {level.world}, level {level.number}")
            (game / "Levels" / f"{level.world}.xml").write_bytes(world)
            yield _play(game, level, display, say)
            for file in [*game.glob("Levels/*"), *game.glob("Results/*")]:
                file.unlink()


def _play(game: Path, level: Level, display: list[str], say: Callable[[str], None]) -> Result:
    command = [*display, "mono", "GeometryFriends.exe", "-st", "0", str(level.number)]
    said = _run([*command, "-a", "Agents/GeometryFriendsAgents.dll"], game, level.time_limit + _SPARE_SECONDS)
    if fault := re.search(r"ERROR: geofriends: (.*)", said):
        raise UserError(f"the entry fails on {level.world}, level {level.number}: {fault[1]}")
    for remark in re.findall(r"geofriends: (.*)", said):
        say(remark)
    try:
        with (game / "Results" / "Results.csv").open() as file:
            return next(csv.DictReader(file, delimiter=";"))
    except (OSError, StopIteration):
        cause = re.search(r".*Exception: .*", said)
        raise UserError(f"the game wrote no results: {cause[0] if cause else said[-200:]}") from None


def _read(archive: Path) -> Submission:
    try:
        with zipfile.ZipFile(archive) as opened:
            return msgspec.json.decode(opened.read(str(HOME / "agent" / Submission.FILE)), type=Submission)
    except (zipfile.BadZipFile, zlib.error, KeyError, msgspec.DecodeError):
        raise UserError(f"{archive} is not a whole zip that `gf entry --submission` wrote") from None


def _extract(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(folder)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{archive} is damaged: {error}") from None


def _run(command: list[str], folder: Path, seconds: float) -> str:
    """With none of the author's settings, and in a group of processes that all end with it."""
    kept = {name: os.environ[name] for name in ("PATH", "DISPLAY", "XAUTHORITY") if name in os.environ}
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+", errors="replace") as output:
        environment = {"XAUTHORITY": str(Path.home() / ".Xauthority"), "HOME": home, "TMPDIR": home} | kept
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        )
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise UserError(f"`{' '.join(command)}` had not ended after {seconds:.0f} s") from None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
            process.wait()
        output.seek(0)
        return output.read()
