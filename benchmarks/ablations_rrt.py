"""What each part of the RRT agent is worth: its play without that part, and its stops without each gain.

python benchmarks/ablations_rrt.py [WORLD...] [--runs 3]
"""

import argparse
import logging
from collections.abc import Mapping
from pathlib import Path as FilePath
from statistics import mean

from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs.game import CHARACTERS, Character, Level
from geofriends.msgs.path import Path, PathPoint
from geofriends.nodes.agents.rrt.follower import PathFollower
from geofriends.nodes.agents.rrt.pid import Gains
from geofriends.sim import Game, load_world

GAINS = ("kp", "ki", "kd")
VARIANTS: dict[str, dict[str, dict[str, float]]] = {
    "The defaults": {},
    "`rrt.limit:=100`": {"planner": {"rrt.limit": 100}},
    "`rrt.shortcuts:=0`": {"planner": {"rrt.shortcuts": 0}},
} | {f"`pid.{gain}:=0`": {"controller": {f"pid.{gain}": 0}} for gain in GAINS}
DISTANCES, DELAYS = (60, 200, 600), (1, 10)  # px, and frames
START, FRAMES = 200, 900


def results(world: str, runs: int, parameters: Mapping[str, Mapping[str, float]]) -> str:
    """The runs completed, and the sum of the levels' mean seconds, with a lost run counted at its limit."""
    levels, summaries = load_world(world), []
    for number in levels.numbers:
        planners = dict.fromkeys(levels.level(number).starts, "rrt")
        for seed in range(runs):
            summaries.append(play(local_graph(world, number, planners, seed, (), None, **parameters)))
    return f"{mean(s.completed for s in summaries):.0%}, {sum(s.seconds for s in summaries) / runs:.0f} s"


def overshoot(who: Character, distance: float, gains: Gains, delay: int) -> float:
    """How far it runs past a turning point on a bare floor."""
    level = Level(starts={who: (START, 710)}, diamonds=((600, 100),), time_limit=60, action_delay=delay)
    game = Game(level, delay=delay)
    follower = PathFollower(Path([PathPoint(START + distance, 720)]), level, who, gains)
    furthest = max(game.step(**{who: follower.step(game.state)}).body(who).x for _ in range(FRAMES))
    return max(0.0, furthest - START - distance)


def table(heads: list[str], rows: Mapping[str, list[str]]) -> str:
    lines = [["", *heads], ["---"] * (1 + len(heads)), *([name, *cells] for name, cells in rows.items())]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", default=["circle", "rectangle"])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args(words)
    logging.disable(logging.WARNING)  # a starved planner fails often

    cases = [(who, delay) for delay in DELAYS for who in CHARACTERS]
    tunings = {"The defaults": Gains()} | {f"`pid.{gain}:=0`": Gains(**{gain: 0.0}) for gain in GAINS}
    stops = {
        name: [f"{mean(overshoot(who, d, gains, delay) for d in DISTANCES):.1f} px" for who, delay in cases]
        for name, gains in tunings.items()
    }
    print(table([f"Overshoot: {who}, delay {delay}" for who, delay in cases], stops), end="\n\n", flush=True)
    plays = {
        name: [results(w, options.runs, each) for w in options.worlds] for name, each in VARIANTS.items()
    }
    print(table([FilePath(world).stem for world in options.worlds], plays))


if __name__ == "__main__":
    main()
