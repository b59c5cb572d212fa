"""How many frames a second a compiled batch plays on one core, beside `Game` under the same random moves.

python benchmarks/batch.py [WORLD...]
"""

import sys
import time

import numpy as np

from geofriends.msgs.game import CHARACTERS, MOVES, Level
from geofriends.sim import Game, load_world

GAMES, SINGLE_GAMES, FRAMES = 1024, 8, 1000


def random_moves(level: Level, held: int) -> dict[str, np.ndarray]:
    """By frame and game. Each move lasts `held` frames."""
    dice = np.random.default_rng(level.number)
    return {who: dice.integers(5, size=(FRAMES // held, GAMES)).repeat(held, axis=0) for who in level.starts}


def single(level: Level, moves: dict[str, np.ndarray]) -> tuple[int, float]:
    games, frames, seconds = [Game(level, seed) for seed in range(SINGLE_GAMES)], 0, 0.0
    for i, game in enumerate(games):
        columns = [moves[who][:, i] if who in moves else [0] * FRAMES for who in CHARACTERS]
        script = [(MOVES["circle"][a], MOVES["rectangle"][b]) for a, b in zip(*columns, strict=True)]
        began = time.process_time()
        for each in script:
            game.step(*each)
        frames, seconds = frames + FRAMES, seconds + time.process_time() - began
    return frames, seconds


def batched(level: Level, moves: dict[str, np.ndarray]) -> tuple[int, float]:
    """One call a frame, which is the dearest way to use a batch. Frames after a level's end do not count."""
    batch = Game(level).batch(range(GAMES))
    batch.copy().step()  # compiles
    began = time.process_time()
    for frame in range(FRAMES):
        batch.step(**{who: each[frame] for who, each in moves.items()})
    return int(batch.frame.sum()), time.process_time() - began


def main(worlds: list[str]) -> None:
    print(f"{'world':16}{'moves last':>12}{'Game':>10}{'batch':>14}{'ratio':>8}")
    for world in worlds:
        for held in (1, 20):
            levels = load_world(world).playable()
            counts = np.array(
                [[play(level, random_moves(level, held)) for play in (single, batched)] for level in levels]
            )
            one, many = np.divide(*counts.sum(axis=0).T)
            print(f"{world[-15:]:16}{held:12}{one:10,.0f}{many:14,.0f}{many / one:8.0f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["circle", "rectangle", "both"])
