"""How close the simulator is to recordings of the official game, with noise off and on.

python benchmarks/fidelity.py [FOLDER with levels/ and traces/]
"""

import cmath
import csv
import math
import sys
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import get_args

import numpy as np

from geofriends.msgs.game import CHARACTERS, Body, Character, Engine, Level, State
from geofriends.sim import Game, load_world, rules

import meetings

Row = dict[str, str]
Trace = tuple[Level, list[Row]]

SHARED = Path(__file__).parents[2] / "shared"
FIELDS = ("x", "y", "vx", "vy", "angle", "spin", "radius", "width", "height")
IMPACT = 60.0  # px/s of velocity change in a frame


def read_trace(path: Path, world: Path, number: int) -> Trace:
    with path.open() as file:
        return load_world(world).level(number), list(csv.DictReader(file))


def play_traces(shared: Path, world: str) -> Iterator[Trace]:
    for path in sorted((shared / "traces/play").glob(f"{world}_*.csv")):
        yield read_trace(path, shared / f"levels/{world}.xml", int(path.stem[-2:]))


def all_traces(shared: Path) -> Iterator[Trace]:
    for world in ("Circle2014", "Rectangle2014", "Cooperative2013"):
        yield from play_traces(shared, world)
    for path in sorted((shared / "traces/drills").glob("*.csv")):
        yield read_trace(path, path.with_name("drills.xml"), int(path.name[:2]))


def recorded(row: Row, character: Character) -> dict[str, float]:
    return {name: float(row[f"{character}_{name}"]) for name in FIELDS if f"{character}_{name}" in row}


def replayed(level: Level, rows: list[Row], seed: int | None = None, physics: Engine = "pymunk") -> State:
    """The state after starting on the first row and playing up to the last. A seed turns noise on."""
    game = Game(level, seed=seed or 0, noise=seed is not None, physics=physics)
    for who in level.starts:
        game.place(who, **recorded(rows[0], who))
    for row in rows[:-1]:
        game.step(row.get("circle_move", "none"), row.get("rectangle_move", "none"))
    return game.state


def replay(
    level: Level, rows: list[Row], character: Character, seed: int | None = None, physics: Engine = "pymunk"
) -> Body:
    return replayed(level, rows, seed, physics).body(character)


def drifts(traces: Iterable[Trace], character: Character, physics: Engine) -> list[float]:
    """Distance from the recording after 100 moves, for a window every 50 frames from frame 21."""
    distances = []
    for level, rows in traces:
        for start in range(20, len(rows) - 100, 50):
            body = replay(level, rows[start : start + 101], character, physics=physics)
            distances.append(_miss(body, recorded(rows[start + 100], character)))
    return distances


def joint_drifts(physics: Engine) -> np.ndarray:
    """The circle's and the rectangle's, after 50 moves, for each window in which the recorded two touch."""
    distances = []
    for level, rows in meetings.traces():
        touching = [_gap(row) < 1 for row in rows]
        for start in range(5, len(rows) - 50, 10):
            if any(touching[start : start + 50]):
                ours = replayed(level, rows[start : start + 51], physics=physics)
                distances.append(
                    [_miss(ours.body(who), recorded(rows[start + 50], who)) for who in CHARACTERS]
                )
    return np.array(distances).T


def _miss(body: Body, end: dict[str, float]) -> float:
    return math.dist((body.x, body.y), (end["x"], end["y"]))


def _gap(row: Row) -> float:
    disc, box = recorded(row, "circle"), recorded(row, "rectangle")
    at = complex(disc["x"] - box["x"], disc["y"] - box["y"]) * cmath.rect(1, -box["angle"])
    beyond = max(abs(at.real) - box["width"] / 2, 0), max(abs(at.imag) - box["height"] / 2, 0)
    return math.hypot(*beyond) - disc["radius"]


def impacts(traces: Iterable[Trace], character: Character) -> Iterator[Trace]:
    """Eight frames around each bounce or landing, during which the character neither jumps nor morphs."""
    for level, rows in traces:
        if character not in level.starts:
            continue
        states = [recorded(row, character) for row in rows]
        last = 0
        for i in range(3, len(rows) - 5):
            a, b = states[i - 1], states[i]
            if math.hypot(b["vx"] - a["vx"], b["vy"] - a["vy"] - rules.GRAVITY * rules.DT) > IMPACT:
                window = rows[i - 3 : i + 6]
                moves = {row[f"{character}_move"] for row in window}
                if i - last > 6 and not moves & {"jump", "morph_up", "morph_down"}:
                    yield level, window
                last = i


def scatter(
    traces: Iterable[Trace], character: Character, physics: Engine, seeds: int = 10
) -> tuple[np.ndarray, np.ndarray]:
    """How far (velocity, spin) end from the noiseless simulator's after each impact: official, and ours."""
    official, ours = [], []
    for level, window in impacts(traces, character):
        clean = replay(level, window, character, physics=physics)
        end = recorded(window[-1], character)
        official.append(
            (math.hypot(end["vx"] - clean.vx, end["vy"] - clean.vy), abs(end["spin"] - clean.spin))
        )
        for seed in range(seeds):
            body = replay(level, window, character, seed + seeds * len(official), physics)
            ours.append((math.hypot(body.vx - clean.vx, body.vy - clean.vy), abs(body.spin - clean.spin)))
    return np.array(official), np.array(ours)


def main(shared: Path) -> None:
    def spread(values: Iterable[float]) -> str:
        return "  ".join(f"{value:6.2f}" for value in np.percentile(list(values), [50, 75, 90]))

    print(f"{'':52}median     75%     90%")
    for character, physics in product(CHARACTERS, get_args(Engine)):
        distances = drifts(play_traces(shared, f"{character.title()}2014"), character, physics)
        print(f"{f'{character}, {physics}: drift in {len(distances)} windows, px':52}{spread(distances)}")
        official, ours = scatter(all_traces(shared), character, physics)
        for column, name in enumerate(("velocity, px/s", "spin, rad/s")):
            print(f"{f'  {len(official)} impacts: {name}, official':52}{spread(official[:, column])}")
            print(f"{f'  {len(official)} impacts: {name}, noise on':52}{spread(ours[:, column])}")
    for physics in get_args(Engine):
        for character, distances in zip(CHARACTERS, joint_drifts(physics), strict=True):
            print(
                f"{f'together, {physics}: {character} in {len(distances)} windows, px':52}{spread(distances)}"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else SHARED)
