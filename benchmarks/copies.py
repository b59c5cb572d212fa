"""What copying and rewinding a game cost, in steps of the same game measured in the same run."""

import random
import time

from geofriends.msgs.game import MOVES
from geofriends.sim import Game, load_world

FRAMES = 3000


def main():
    for world, number in (("circle", 3), ("rectangle", 3), ("both", 11)):
        game, dice = Game(load_world(world).level(number)), random.Random(0)
        held = [{who: dice.choice(MOVES[who]) for who in MOVES} for _ in range(FRAMES // 15)]
        moves, copies = [move for move in held for _ in range(15)], []
        step = seconds(lambda move, game=game.copy(): game.step(**move), moves)  # noqa: B008
        for move in moves:
            game.step(**move)
            copies.append(game.copy())
        # A copy's cost is paid at its first step, and is highest just before a checkpoint.
        copy = max(seconds(lambda each: each.copy().step(), copies[i::10]) for i in range(10))
        rewind = max(
            seconds(lambda each, game=game: (game.rewind(each), game.step()), copies[i::10])
            for i in range(10)
        )
        print(f"{world}: at worst {copy / step - 1:.1f} steps to copy, and {rewind / step - 1:.1f} to rewind")


def seconds(work, items):
    began = time.process_time()
    for item in items:
        work(item)
    return (time.process_time() - began) / len(items)


if __name__ == "__main__":
    main()
