"""What each of the papers' mechanisms is worth: the agents play with one of them weakened at a time.

python benchmarks/ablations.py [--only opu-scom|rrt]
"""

import argparse
import random
import statistics

import ablations_rrt
from msgspec.structs import replace

from geofriends.msgs.agent import Failure
from geofriends.msgs.game import Level
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.opu_scom.cells import SimplifiedMap
from geofriends.nodes.agents.opu_scom.executor import TaskExecutor
from geofriends.nodes.agents.opu_scom.planner import OpuScom
from geofriends.nodes.agents.opu_scom.task import Tuning
from geofriends.sim import Game, load_world, rules


class OneCell(OpuScom):
    """Takes the whole map for one cell. The body, the ledges and the flight model stay as they are."""

    def simplify(self, level: Level) -> SimplifiedMap:
        return SimplifiedMap([])


def with_ten_diamonds(level: Level) -> Level:
    """Its own, and more beside them: at the same heights, up to 150 px to either side."""
    dice, diamonds = random.Random(level.number), list(level.diamonds)
    while len(diamonds) < 10:
        x, y = dice.choice(level.diamonds)
        x += dice.uniform(-150, 150)
        covered = any(box.x < x < box.right and box.y < y < box.bottom for box in level.obstacles)
        if rules.LEFT < x < rules.RIGHT and not covered:
            diamonds.append((x, y))
    return replace(level, diamonds=tuple(diamonds))


def play(planner: OpuScom, level: Level, seed: int) -> tuple[bool, float]:
    """Whether it completes the level, and in how many seconds. A failed run counts at the limit."""
    game, executor = Game(level, seed=seed, delay=rules.ACTION_DELAY), None
    while not game.state.over:
        state = level.sensed(game.state)
        if executor is None or executor.replan_reason:
            orders = planner.plan(Problem(level, state, "rectangle", seed))
            if isinstance(orders, Failure):
                return False, level.time_limit
            executor = TaskExecutor(orders, level, "rectangle", Tuning())
        game.step(rectangle=executor.step(state))
    return all(game.state.caught), game.state.seconds


def opu_scom(runs: int = 2) -> None:
    world = load_world("rectangle")
    usual = [world.level(number) for number in world.numbers]
    ten = [with_ten_diamonds(level) for level in usual]
    print("| Levels | `opu-scom` | Runs completed | Seconds |\n|---|---|---|---|")
    for title, levels, variant, planner in (
        ("Bundled", usual, "As it is", OpuScom()),
        ("Bundled", usual, "One cell for the whole map", OneCell()),
        ("With ten diamonds", ten, "As it is", OpuScom()),
        ("With ten diamonds", ten, "One iteration", OpuScom(iterations=1)),
        ("With ten diamonds", ten, "One particle", OpuScom(particles=1)),
    ):
        results = [play(planner, level, seed) for level in levels for seed in range(runs)]
        completed, seconds = (statistics.mean(column) for column in zip(*results, strict=True))
        print(f"| {title} | {variant} | {completed:.0%} | {seconds * len(levels):.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["opu-scom", "rrt"])
    only = parser.parse_args().only
    if only != "rrt":
        opu_scom()
    if only != "opu-scom":
        print()
        ablations_rrt.main([])


if __name__ == "__main__":
    main()
