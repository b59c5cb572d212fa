"""The competition's kit, and the compiling of our C# against it."""

import hashlib
import shutil
import subprocess
from pathlib import Path

from geofriends.msgs.errors import FatalError

GAME, PHYSICS = "GeometryFriends.exe", "FarseerPhysics.dll"
INSTALL_MONO = "install Mono (on Debian or Ubuntu: apt install mono-complete libgdiplus)"
_WINDOWS_ONLY = b"SharpDX.XInput"  # a game that refers to this gamepad library calls Windows as it starts


class GameError(FatalError):
    """The official game cannot be started, or has died. It is no fault of an agent."""


def find_kit(folder: str | Path) -> Path:
    """The kit's folder in full, once it is known that it can be run."""
    if not str(folder):
        raise GameError(f"the kit's name is empty; name the folder of {GAME}")
    kit = Path(folder).expanduser().resolve()
    for name in (GAME, PHYSICS, "Content"):
        if not (kit / name).exists():
            inside = next(kit.glob(f"*/{GAME}"), None) or next(kit.glob(f"*/Release/{GAME}"), None)
            advice = f"try {inside.parent}" if inside else "name the kit's GeometryFriendsGame/Release folder"
            raise GameError(f"{folder} has no {name}; {advice}")
    if _WINDOWS_ONLY in (kit / GAME).read_bytes():
        raise GameError(
            f"the game in {folder} needs Windows itself, as does the one in the game's own repository; "
            "use a kit that has no SharpDX.XInput.dll, such as the competition's of 2019"
        )
    if not (shutil.which("mono") and shutil.which("mcs")):
        raise GameError(f"the official game needs mono and mcs; {INSTALL_MONO}")
    return kit


def kit_digest(kit: Path) -> str:
    return hashlib.sha256((kit / GAME).read_bytes() + (kit / PHYSICS).read_bytes()).hexdigest()[:16]


def compile_csharp(kit: Path, source: Path, output: Path, *options: str) -> None:
    references = [f"-r:{name}" for name in (GAME, PHYSICS, "System.Drawing")]
    command = ["mcs", "-nologo", "-optimize", *references, *options, f"-out:{output}", str(source)]
    done = subprocess.run(command, cwd=kit, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = next(
            (line for line in (done.stderr + done.stdout).splitlines() if "error" in line), "mcs failed"
        )
        raise GameError(
            f"{source.name} does not compile against {kit} ({cause}); use an intact kit, and {INSTALL_MONO}"
        )
