"""One level being played in the official game, behind the same interface as `Game`."""

import random
from pathlib import Path

from msgspec.structs import replace

from geofriends.msgs.errors import UserError
from geofriends.msgs.game import Character, Circle, Level, Rectangle, State
from geofriends.sim import rules
from geofriends.sim.levels.writing import slenderness, world_xml
from geofriends.sim.official.host import Host
from geofriends.sim.official.kit import find_kit

# The methods that the game calls for its agents' moves.
_METHODS = {
    "none": "none",
    "roll_left": "SpinLeft",
    "roll_right": "SpinRight",
    "jump": "Jump",
    "grow": "Grow",
    "move_left": "SlideLeft",
    "move_right": "SlideRight",
    "morph_up": "StretchVerticalUp",
    "morph_down": "StretchVerticalDown",
}
_NUDGE = 0.5  # px
_SECONDS_A_SQUARE = 0.003  # allowed for loading slender obstacles, which is several times what it takes

_idle: dict[Path, Host] = {}  # starting one takes as long as playing a level


class OfficialGame:
    """The game has no chance in it, so each seed but 0 nudges the starts, which changes every contact."""

    def __init__(self, level: Level, kit: str | Path, seed: int = 0) -> None:
        self.level, self._frame, folder = level, 0, find_kit(kit)
        self._last_frame = rules.last_frame(level)
        world = world_xml([replace(level, timed=False)])
        idle = _idle.pop(folder, None)
        self._held: Host | None = idle if idle and idle.is_alive else Host(folder)
        self._read(self._host.load(world, _SECONDS_A_SQUARE * slenderness(level)))
        dice = random.Random(seed)
        for who, (x, y) in level.starts.items() if seed else ():
            self.place(who, x + dice.uniform(-_NUDGE, _NUDGE), y - dice.uniform(0, _NUDGE))

    def place(
        self,
        who: Character,
        x: float,
        y: float,
        vx: float = 0,
        vy: float = 0,
        angle: float = 0,
        spin: float = 0,
    ) -> State:
        return self._read(self._host.ask(f"place {who} {x} {y} {vx} {vy} {angle} {spin}"))

    def step(self, circle: str = "none", rectangle: str = "none") -> State:
        """Plays one frame. Nothing moves once every diamond is caught."""
        self._frame += 1
        return self._read(self._host.ask(f"step {_METHODS[circle]} {_METHODS[rectangle]}"))

    def expect(self, circle: str, rectangle: str) -> None:
        self._host.send(f"step {_METHODS[circle]} {_METHODS[rectangle]}")

    def close(self) -> None:
        """Hands its process on to the next game."""
        host, self._held = self._held, None
        if host and _idle.setdefault(host.kit, host) is not host:
            host.close()

    @property
    def _host(self) -> Host:
        if not self._held:
            raise UserError("this OfficialGame is closed; make a new one")
        return self._held

    def _read(self, words: list[bytes]) -> State:
        *numbers, digits = words
        values, caught = [float(number) for number in numbers], tuple(each == ord("1") for each in digits)
        self.state = State(
            episode=self.level.episode,
            frame=self._frame,
            seconds=self._frame / rules.FRAMES_PER_SECOND,
            circle=Circle(*values[:7]) if "circle" in self.level.starts else None,
            rectangle=Rectangle(*values[7:]) if "rectangle" in self.level.starts else None,
            caught=caught,
            over=self._frame >= self._last_frame or all(caught),
        )
        return self.state
