"""What all kinds of joint manoeuvre share: the rollout, and the search among scripts.

A script is a record of numbers. A kind's `play` turns it into one frame's moves, and counts it on in place.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from geofriends.msgs.team import Track
from geofriends.nodes.agents.racer.control.manoeuvres import is_settled
from geofriends.nodes.agents.racer.control.search import ORDINARY, Choice, Trial, search_by
from geofriends.nodes.agents.racer.team.chart import Chart
from geofriends.nodes.agents.racer.team.joint.aim import Aim, Ending, price
from geofriends.nodes.agents.racer.team.pair import Stage, is_on_top, step_pair
from geofriends.nodes.agents.racer.team.reflexes import holds
from geofriends.nodes.agents.racer.team.tracks import Bay
from geofriends.sim.compiled.jit import inner, kernel
from geofriends.sim.compiled.world import UP, Array, Body, touched

Script = Any  # a record of its kind's `dtype`
Place = Bay | tuple[int, int]  # where the circle rides; or else its ledge and the rectangle's

# Every script begins with its progress, which `play` keeps.
_PROGRESS = (
    "launched",  # frames since there was no going back
    "landing",  # whether it ends once both stand
    "aboard",  # whether it ends once the circle touches the rectangle's top
    "parted",  # whether the two have no more need of each other
    "risk",  # frames, for what the model does not show
)
_LONGEST, _STALL = 1100, 25  # frames
_STILL = 8.0  # px/s
_ROUGH_WORK = 4  # a tumbling box costs this many more frames
_SHIFT, _SPEED_ERROR = 2.0, 4.0  # px and px/s by which a disturbance moves the rectangle's start
_VEER, _SAG = 11.0, 3.5  # px/s by which it changes a jump
_PROPOSALS, _KNOWN = 60, 2
_SWAPS, _SHIFTED, _STEP = 1.5, 0.3, 0.12  # fields that a variant swaps; the share that it shifts; how far


class Venue(NamedTuple):
    """Where the planner looks for manoeuvres. One is worth keeping if it ends in a new place or catches."""

    track: Track
    starts: Iterable[tuple[Body, Body, float]]  # the circle, the rectangle, and the x to draw scripts for
    diamonds: int
    is_new: Callable[[Place], bool]


class Kind(NamedTuple):
    """`draw` gives random scripts for a circle, a rectangle and an x, and is told if more legs follow.

    `venues` are those in one of a level's bays, where the circle rides at the start, or else in none.
    """

    name: str
    dtype: np.dtype[Any]
    draw: Callable[[np.random.Generator, int, Body, Body, float, bool], Array]
    venues: Callable[[np.random.Generator, Chart, Chart, Bay | None, list[Bay]], Iterator[Venue]]
    tries: int  # scripts that the planner draws at each start
    proofs: int  # searches in a row that it wants a script to outlast, as a lucky one would not
    play: Callable[[Stage, Body, Body, Script], tuple[int, int]]
    roll_out: Callable[[Stage, Body, Body, Script, int, bool, float], Ending]
    choose: Callable[[Stage, Aim, Body, Body, Array, Array, int, float], Choice]

    @property
    def fields(self) -> tuple[str, ...]:
        return self.dtype.names or ()

    def scripts(self, **fields: Any) -> Array:
        """Scripts with these columns. A field that is left out is 0."""
        scripts = np.zeros(np.broadcast(*fields.values()).size, self.dtype)
        for name, values in fields.items():
            scripts[name] = values
        return scripts

    def search(
        self,
        random: np.random.Generator,
        situation: tuple[Stage, Aim, Body, Body],
        x: float,
        known: tuple[Script, Script],
        effort: int,
        bar: float,
    ) -> tuple[Script | None, float]:
        """The best of two known scripts, variants of the first and random ones; and its price."""
        _, aim, disc, box = situation
        goes_on = bool((aim.legs["wanted"][:-1] & aim.left).any())
        scripts = self.draw(random, _PROPOSALS, disc, box, x, goes_on)
        fresh = scripts.copy()
        scripts[::2], scripts[1] = known
        variants = scripts[_KNOWN::2]
        names = self.fields[len(_PROGRESS) :]
        draws = random.random((len(names), len(variants)))
        for name, draw in zip(names, draws, strict=True):
            one, other = fresh[name][: len(draw)], fresh[name][-len(draw) :]
            if self.dtype[name].kind == "f":
                variants[name] += _STEP * (one - other) * (draw > 1 - _SHIFTED)
            np.copyto(variants[name], one, where=draw < _SWAPS / len(names))
        row, mean, _ = self.choose(*situation, scripts, fresh, effort, bar)
        return scripts[row] if row >= 0 else None, mean.frames


def script_type(amounts: str, choices: str) -> np.dtype[Any]:
    """The search shifts the fields that are amounts a little, and swaps those of either sort."""
    fields = [(name, "f8") for name in (*_PROGRESS, *amounts.split())]
    return np.dtype(fields + [(name, "i8") for name in choices.split()])


def compiled(
    play: Callable[[Stage, Body, Body, Script], tuple[int, int]], loyalty: float
) -> tuple[Any, Any, Any]:
    """A kind's `play`, `roll_out` and `choose`. A new script must gain `loyalty` frames on a known one."""

    @kernel
    def roll_out(
        stage: Stage, disc: Body, box: Body, script: Script, wanted: int, is_last: bool, noise: float
    ) -> Ending:
        box = Body(box.x + _SHIFT * noise, box.y, box.vx + _SPEED_ERROR * noise, *box[3:])
        landed, stood, landed_at, stood_at = disc, box, 0, 0
        caught, caught_at, work, stalled = 0, 0, 0, 0
        for frame in range(1, _LONGEST):
            roll, move = play(stage, disc, box, script)
            disc, box, touch = step_pair(stage, disc, box, roll, move, noise)
            if roll == UP:
                disc = Body(disc.x, disc.y, disc.vx + _VEER * noise, disc.vy + _SAG * abs(noise), *disc[4:])
            found = touched(stage.circle, disc, wanted & ~caught) | touched(
                stage.rectangle, box, wanted & ~caught
            )
            if found:
                caught, caught_at = caught | found, frame
            work += 1 + _ROUGH_WORK * (box.aloft > 0)
            stalled = stalled + 1 if box.aloft > 0 and abs(box.vx) + abs(box.vy) < _STILL else 0
            if (is_last and caught == wanted) or stalled > _STALL:
                break
            if script["aboard"] and touch and is_on_top(disc, box):
                is_sound = holds(stage, disc, box, noise)
                return Ending(disc, box, True, is_sound, frame, frame, caught, caught_at, work)
            if found or not script["parted"] or not stood_at:
                stood, stood_at = box, frame * is_settled(stage.rectangle, box)
            if script["landing"] and not landed_at and is_settled(stage.circle, disc):
                landed, landed_at = disc, frame
            if landed_at and stood_at:
                return Ending(landed, stood, False, True, landed_at, stood_at, caught, caught_at, work)
        return Ending(disc, box, False, False, frame, frame, caught, caught_at, work)

    @inner
    def trial(
        situation: tuple[Stage, Aim, Body, Body, Array], scripts: Array, row: int, noise: float
    ) -> Trial:
        stage, aim, disc, box, scratch = situation
        scratch[0] = scripts[row]
        ending = roll_out(stage, disc, box, scratch[0], aim.left, aim.is_last, noise)
        risk = scratch[0]["risk"] - scripts[row]["risk"]
        return Trial(price(stage, aim, ending) + risk, loyalty * (row >= _KNOWN), ending.work, ending.disc)

    search = search_by(trial)

    @kernel
    def choose(
        stage: Stage, aim: Aim, disc: Body, box: Body, scripts: Array, scratch: Array, effort: int, bar: float
    ) -> Choice:
        return search((stage, aim, disc, box, scratch), scripts, ORDINARY, effort, bar)

    return play, roll_out, choose
