"""Each agent's results in the official game and in the simulator.

python benchmarks/agreement.py KIT WORLD... [--planner NAME] [--runs 2]
"""

import argparse
from pathlib import Path

from geofriends.launch.graph.runs import local_graph, play
from geofriends.nodes.agents.registry import Registry
from geofriends.nodes.runtime.reading import quoted
from geofriends.sim import load_world


def results(world: str, planner: str, runs: int, **simulator: str) -> tuple[float, float, list[int]]:
    """The percentage completed, the sum of the levels' mean seconds, and the level of each lost run."""
    levels, seconds, lost = load_world(world), 0.0, []
    for number in levels.numbers:
        planners = dict.fromkeys(levels.level(number).starts, planner)
        for seed in range(runs):
            graph = local_graph(world, number, planners, seed, simulator=simulator)
            summary = play(graph)
            graph.hosts["/simulator"].node.stop()  # frees the official game for the next run
            seconds += summary.seconds / runs
            lost += [] if summary.completed else [number]
    return 100 - 100 * len(lost) / (runs * len(levels.numbers)), seconds, lost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit")
    parser.add_argument("worlds", nargs="+")
    parser.add_argument("--planner", action="append")
    parser.add_argument("--runs", type=int, default=2)
    options, planners = parser.parse_args(), Registry().planners
    for world in options.worlds:
        characters = set(load_world(world).level(1).starts)
        for name in options.planner or [
            name for name in planners if characters <= set(planners[name].characters)
        ]:
            official = results(world, name, options.runs, official=quoted(options.kit))
            ours = results(world, name, options.runs)
            print(f"{Path(world).stem}, {name}")
            for game, (completed, seconds, lost) in (("official", official), ("simulator", ours)):
                print(f"  {game:10}{completed:4.0f}%{seconds:7.1f} s  lost on levels {lost}", flush=True)


if __name__ == "__main__":
    main()
