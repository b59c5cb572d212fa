"""The lines that pass between Entry.cs and its child process.

The game sends JSON: an `Entry`, and then for each level a `Setup`, `Frame`s and an `End`.
It gets back `move RUN FRAME CHARACTER CODE`, or `error TEXT`.
"""

import contextlib
import os
import select
from pathlib import Path
from typing import Any, ClassVar, Literal

import msgspec
from msgspec import Struct

from geofriends.msgs.errors import UserError
from geofriends.msgs.game import Character, Move, Point, Role
from geofriends.msgs.graph import NodeSpec

HOME = Path("geofriends")  # of all that is Python's, in a submission

Platform = Literal["linux-64", "linux-aarch64"]
PLATFORMS: dict[str, Platform] = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}  # by processor
Box = tuple[float, float, float, float]  # its centre, width and height
Reading = tuple[float, float, float, float, float]  # x, y, vx, vy, and radius or height

# The game's `Moves`, in their order.
CODES: tuple[Move, ...] = (
    *("none", "roll_left", "roll_right", "jump", "grow"),
    *("move_left", "move_right", "morph_up", "morph_down"),
)


class Entry(Struct):
    """What `gf entry` records in the DLL. `agents` are the nodes for each kind of level that it can play."""

    agents: dict[Role, list[NodeSpec]]
    graph: str | None = None


class Submission(Struct):
    """What a zip records of itself, in the folder in which its nodes run."""

    FILE: ClassVar[str] = "submission.json"

    entry: Entry
    platform: Platform
    compiles: bool  # whether it has numba


class Sensors(Struct, tag=str.lower):
    circle: Reading | None
    rectangle: Reading | None
    diamonds: list[Point]  # those that are left


class Setup(Sensors):
    run: int
    time_limit: float | None
    black: list[Box]
    yellow: list[Box]
    green: list[Box]
    speed: float = 1.0  # the frames that pass between two moves, as set by the game's --speed


class Frame(Sensors):
    frame: int


class End(Sensors):
    """The sensors may be a frame old, but `caught` is the game's own count."""

    frame: int
    caught: int


class Pipes:
    """The child's ends, by their descriptors. Reading raises `EOFError` once the game has ended."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing, self._unread = incoming, outgoing, b""

    def entry(self) -> Entry:
        while b"\n" not in self._unread:
            self._fill(None)
        entry: Entry = self._decode(Entry)
        return entry

    def sensors(self, timeout: float) -> Setup | Frame | End | None:
        if b"\n" not in self._unread:
            self._fill(timeout)
        return self._decode(Setup | Frame | End) if b"\n" in self._unread else None

    def move(self, run: int, frame: int, character: Character, move: Move) -> None:
        self._write(f"move {run} {frame} {character} {CODES.index(move)}")

    def compiling(self) -> None:
        self._write("compiling")

    def error(self, text: str) -> None:
        self._write(" ".join(["error", *text.split()]))

    def _fill(self, timeout: float | None) -> None:
        if select.select([self._incoming], [], [], timeout)[0]:
            if not (data := os.read(self._incoming, 1 << 16)):
                raise EOFError
            self._unread += data

    def _decode(self, kind: Any) -> Any:
        line, _, self._unread = self._unread.partition(b"\n")
        try:
            return msgspec.json.decode(line, type=kind)
        except msgspec.DecodeError as error:
            raise UserError(f"cannot read what the game sent ({error}); run `gf entry` again") from None

    def _write(self, line: str) -> None:
        with contextlib.suppress(BrokenPipeError):  # the next read finds that the game has ended
            os.write(self._outgoing, f"{line}\n".encode(errors="replace"))
