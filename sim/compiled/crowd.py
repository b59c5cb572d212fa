"""Many games, each on a level of its own, stepped in one call. A game is a row, as in a `Batch`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from geofriends.msgs.game import CHARACTERS, Character, Level, State
from geofriends.sim import rules
from geofriends.sim.compiled.batch import (
    BODY,
    FRAME,
    HELD,
    LEFT_OVER,
    OVER,
    SEED,
    Setup,
    as_circle,
    as_rectangle,
    play,
    seed_number,
)
from geofriends.sim.compiled.jit import inner
from geofriends.sim.compiled.world import ABSENT, WORD, Array, Body, World, build_world
from geofriends.sim.levels.ledges import Run
from geofriends.sim.render.scenes import Scenes, stacked

_SIZE, _TURNS = map(Body._fields.index, ("size", "turns"))


class Worlds(NamedTuple):
    """One character's side of many levels."""

    usual: World
    place: Array  # each level's place in the other arrays, or 0 if it does not have this character
    solids: Array
    near_solids: Array
    diamonds: Array
    near_diamonds: Array


class Crowd:
    """The levels' starts must be free. `start` each game before its first step."""

    def __init__(self, levels: Sequence[Level], games: int, noise: float, delay: int, run: Run) -> None:
        counts = np.array([len(level.diamonds) for level in levels])
        self._most_diamonds = counts.max()
        words = max(1, -(-counts.max() // WORD))
        self._starts = np.zeros((len(levels), LEFT_OVER + words + 2 * delay), np.int64)
        self._starts[:, :HELD].view(float)[:] = [_start(level) for level in levels]
        in_word = (counts[:, None] - WORD * np.arange(words)).clip(0, WORD)
        self._starts[:, LEFT_OVER : LEFT_OVER + words] = ~(-1 << in_word)
        circle, rectangle = (_worlds(levels, who) for who in CHARACTERS)
        self._shared = circle, rectangle, np.array([*map(rules.last_frame, levels)]), noise
        box, self._run = rectangle.usual, run
        self._scratch = [np.array([each] * games) for each in (box.contacts, box.held, box.near)]
        self._rows, self.level = self._starts[[0] * games], np.zeros(games, np.int64)

    @property
    def over(self) -> Array:
        return self._rows[:, OVER].astype(bool)

    def start(self, which: Array, levels: Array, seeds: Array) -> None:
        """Each of those games goes on as a compiled `Game` of its level and seed would."""
        self._rows[which], self.level[which] = self._starts[levels], levels
        self._rows[which, SEED] = seeds + seed_number(0)

    def step(self, moves: Array) -> None:
        """`moves` is by game, character and frame. A game that is over stands still."""
        rows = self._rows
        self._run(
            play_all, self._shared, self.level, rows, rows.view(float), moves[:, :, None], *self._scratch
        )

    def scenes(self) -> Scenes:
        rows, games = self._rows, len(self._rows)
        bodies, is_left = np.empty((games, 2, 5)), np.empty((games, self._most_diamonds), bool)
        self._run(sense_all, None, rows, rows.view(float), bodies, is_left)
        return Scenes(self.level.copy(), bodies, is_left, rows[:, FRAME] / rules.FRAMES_PER_SECOND)

    def state(self, game: int, level: Level) -> State:
        row = self._rows[game]
        numbers = row[:HELD].view(float).tolist()
        return State(
            frame=int(row[FRAME]),
            seconds=int(row[FRAME]) / rules.FRAMES_PER_SECOND,
            circle=as_circle(numbers) if "circle" in level.starts else None,
            rectangle=as_rectangle(numbers[BODY:]) if "rectangle" in level.starts else None,
            caught=tuple(not row[LEFT_OVER + i // WORD] >> i % WORD & 1 for i in range(len(level.diamonds))),
            over=bool(row[OVER]),
        )


def _start(level: Level) -> tuple[float, ...]:
    circle, rectangle = map(level.starts.get, CHARACTERS)
    disc = Body(*circle, 0, 0, 0, 0, rules.CIRCLE_RADIUS, 0, 0, 0) if circle else ABSENT
    return disc + (Body(*rectangle, 0, 0, 0, 0, rules.RECTANGLE_SIDE, 1, 0, 0) if rectangle else ABSENT)


def _worlds(levels: Sequence[Level], who: Character) -> Worlds:
    has = np.array([who in level.starts for level in levels])
    fullest = max(levels, key=lambda level: len(level.diamonds))  # so that each stack has all the words
    worlds = [
        build_world(level, who) for level in (fullest, *(each for each in levels if who in each.starts))
    ]
    stacks = (stacked([getattr(world, name) for world in worlds]) for name in Worlds._fields[2:])
    return Worlds(worlds[0], has.cumsum() * has, *stacks)


def play_all(
    shared: tuple[Worlds, Worlds, Array, float],
    levels: Array,
    rows: Array,
    floats: Array,
    moves: Array,
    contacts: Array,
    held: Array,
    near: Array,
) -> None:
    """The scratch has a row for each game, so that each thread has its own. It uses the first."""
    circles, rectangles, last_frames, noise = shared
    for i in range(len(levels)):
        level = levels[i]
        circle = _world(circles, level, contacts[0], held[0], near[0])
        rectangle = _world(rectangles, level, contacts[0], held[0], near[0])
        setup = Setup(circle, rectangle, circles.place[level] > 0, rectangles.place[level] > 0, noise)
        play(setup, rows[i : i + 1], floats[i : i + 1], moves[i], last_frames[level])


def sense_all(_: None, rows: Array, floats: Array, bodies: Array, is_left: Array) -> None:
    for game in range(len(rows)):
        for who in range(2):
            body, sensed = floats[game, who * BODY :], bodies[game, who]
            size = rules.RECTANGLE_AREA / body[_SIZE] if int(body[_TURNS]) & 1 else body[_SIZE]
            for i in range(5):
                sensed[i] = 0.0 if body[0] == ABSENT.x else body[i] if i < 4 else size
        for i in range(is_left.shape[1]):
            is_left[game, i] = rows[game, LEFT_OVER + i // WORD] >> i % WORD & 1


@inner
def _world(worlds: Worlds, level: int, contacts: Array, held: Array, near: Array) -> World:
    usual, i = worlds.usual, worlds.place[level]
    arrays = (
        usual.is_circle,
        worlds.solids[i],
        worlds.near_solids[i],
        worlds.diamonds[i],
        worlds.near_diamonds[i],
    )
    rest = usual.force, usual.upside_down_lock, usual.margins, contacts, held, near, usual.user_data
    return World(*(arrays + rest))
