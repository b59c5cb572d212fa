"""The two characters meeting under random moves. This records them for fidelity.py, in the official game.

python benchmarks/meetings.py KIT
"""

import json
import lzma
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import asdict

from geofriends.msgs.game import Level
from geofriends.sim.official.game import OfficialGame

from manoeuvres import room

RECORDINGS = Path(__file__).parents[1] / "tests/sim/meetings.json.xz"
SEEDS, FRAMES = 5, 320

ROLLS = ("none", "roll_left", "roll_right")
MOVES = ("none", "move_left", "move_right", "morph_up", "morph_down")
# Each has the blocks, the two starts, and the moves to draw from.
KINDS = {
    "riding": ((), (600, 620), (600, 710), ROLLS, MOVES),
    "landing": ((), (600, 450), (600, 710), (*ROLLS, "jump"), ("none", "morph_up", "morph_down")),
    "pushing": ((), (480, 720), (600, 710), ("roll_right",), ("none", "move_left", "morph_up", "morph_down")),
    "bearing": ((), (600, 720), (600, 600), (*ROLLS, "jump"), MOVES),
    "step": (((700, 664, 300, 96),), (655, 720), (400, 710), ROLLS, ("move_right", "move_right", "morph_up")),
    "edge": (((300, 500, 300, 30),), (590, 300), (560, 450), ROLLS, ("none", "morph_down", "move_right")),
}


def scripts() -> Iterator[tuple[str, Level, list[tuple[str, str]]]]:
    for kind, (blocks, (x, y), rectangle, rolls, moves) in KINDS.items():
        for seed in range(SEEDS):
            dice, script = random.Random(f"{kind} {seed}"), []
            level = room(*blocks, circle=(x + dice.randint(-25, 0 if blocks else 25), y), rectangle=rectangle)
            while len(script) < FRAMES:
                script += [(dice.choice(rolls), dice.choice(moves))] * dice.randint(5, 30)
            yield f"{kind} {seed}", level, script[:FRAMES]


def traces() -> Iterator[tuple[Level, list[dict[str, str]]]]:
    """With the columns of the other traces."""
    recorded = json.loads(lzma.decompress(RECORDINGS.read_bytes()))
    for name, level, _ in scripts():
        columns = recorded[name]
        yield level, [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def record(level: Level, script: list[tuple[str, str]], kit: str) -> dict[str, list[float | str]]:
    game, columns = OfficialGame(level, kit), {}
    for moves in script:
        for who, move in zip(("circle", "rectangle"), moves, strict=True):
            columns.setdefault(f"{who}_move", []).append(move)
            for name, value in asdict(game.state.body(who)).items():
                columns.setdefault(f"{who}_{name}", []).append(round(value, 3 if name == "angle" else 2))
        game.step(*moves)
    game.close()
    return columns


if __name__ == "__main__":
    played = {name: record(level, script, sys.argv[1]) for name, level, script in scripts()}
    RECORDINGS.write_bytes(lzma.compress(json.dumps(played, separators=(",", ":")).encode()))
