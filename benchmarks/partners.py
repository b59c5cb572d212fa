"""How racer fares as one half of a team: beside scripted strangers, and beside another racer.

python benchmarks/partners.py strangers [--runs 3] [--official KIT]
python benchmarks/partners.py twins WORLD... [--runs 1] [--official KIT]

A stranger has the skill for a level if it wins it together with any of the scripts, in the simulator.
"""

import argparse
from collections import Counter
from itertools import product

import strangers
from strangers import HABITS, play_together

from geofriends.launch.graph.runs import Summary, local_graph, play
from geofriends.msgs.game import CHARACTERS, Character, Level, Role, partner_of
from geofriends.sim import load_world, rules


def run(world: str, level: Level, planners: dict[Role, str], seed: int, kit: str) -> Summary:
    simulator = {"official": kit, "action_delay": rules.ACTION_DELAY}
    graph = local_graph(world, level.number, planners, seed, simulator=simulator)
    try:
        return play(graph)
    finally:
        for host in graph.hosts.values():
            host.node.stop()


def skilled(level: Level) -> list[tuple[str, Character]]:
    wins = [
        pair for pair in product(HABITS, HABITS) if all(play_together(level, *map(HABITS.get, pair)).caught)
    ]
    return sorted({half for pair in wins for half in zip(pair, CHARACTERS, strict=True)})


def beside_strangers(runs: int, kit: str) -> None:
    won, played = Counter[str](), Counter[str]()
    for level in load_world("both").playable():
        for name, who in skilled(level):
            planners: dict[Role, str] = {who: f"{strangers.__file__}:{name}", partner_of(who): "racer"}
            results = [run("both", level, planners, seed, kit) for seed in range(runs)]
            label = f"{name} as the {who}"
            won[label] += sum(each.completed for each in results)
            played[label] += runs
            print(f"level {level.number}, {label}:", *map(outcome, results), flush=True)
    for label in played:
        print(f"{label}: {won[label]} of {played[label]} runs completed")


def beside_itself(worlds: list[str], runs: int, kit: str) -> None:
    line_ups: dict[str, dict[Role, str]] = {
        "racer+racer": dict.fromkeys(CHARACTERS, "racer"),
        "team": {"both": "racer"},
    }
    for world in worlds:
        results: dict[str, list[Summary]] = {name: [] for name in line_ups}
        for level in load_world(world).playable():
            for name, planners in line_ups.items():
                results[name] += [run(world, level, planners, seed, kit) for seed in range(runs)]
                print(f"level {level.number}, {name}:", *map(outcome, results[name][-runs:]), flush=True)
        seconds = {name: sum(each.seconds for each in some) / runs for name, some in results.items()}
        for name, some in results.items():
            won, ratio = sum(each.completed for each in some), seconds[name] / seconds["team"]
            print(
                f"{world}, {name}: {won} of {len(some)} runs, {seconds[name]:.0f} s, {ratio:.2f} × the team's"
            )


def outcome(result: Summary) -> str:
    return f"{result.seconds:.1f} s" if result.completed else "lost"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("partner", choices=["strangers", "twins"])
    parser.add_argument("worlds", nargs="*", default=["both"])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--official", default="", metavar="KIT")
    arguments = parser.parse_args()
    if arguments.partner == "strangers":
        beside_strangers(arguments.runs, arguments.official)
    else:
        beside_itself(arguments.worlds, arguments.runs, arguments.official)
