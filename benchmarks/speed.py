"""Each speed figure beside its baseline, measured in turns in the same run. Use a quiet machine.

python benchmarks/speed.py [step graph official start jobs realtime decision idle memory]
python benchmarks/speed.py release OTHER_GF SEEDS WORLD...
"""

import contextlib
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator

import psutil

from geofriends.msgs import topics
from geofriends.msgs.bus.bus import Bus
from geofriends.msgs.game import CHARACTERS, MOVES, Action, State
from geofriends.msgs.log.reader import Log
from geofriends.msgs.message import Heard
from geofriends.msgs.wire import Packet
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.racer.control.follower import PilotParameters, TableFollower
from geofriends.nodes.agents.racer.planner import Racer
from geofriends.sim import Game, load_world

import baselines

GRAPH = f"speed-{os.getpid()}"
GF = (sys.executable, "-m", "geofriends.launch.cli")
PLAYERS = [("circle", "rrt"), ("rectangle", "opu-scom"), ("circle", "racer"), ("rectangle", "racer")]
LEVEL = "3"


def compare(work: str, ours: Callable[[], float], baseline: Callable[[], float], turns: int = 11) -> None:
    pairs = [(ours(), baseline()) for _ in range(turns)]
    value, base = (statistics.median(column) for column in zip(*pairs, strict=True))
    ratios = sorted(a / b for a, b in pairs)
    spread = f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
    print(f"{work:46}{value:10.5g} against {base:<10.5g} ratio {spread}", flush=True)


def launch(*words: str) -> dict:
    command = [*GF, "launch", *words, "--graph", GRAPH, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@contextlib.contextmanager
def running(*words: str) -> Iterator[subprocess.Popen]:
    command = [*GF, "launch", *words, "--graph", GRAPH]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def step() -> None:
    def rate(character: str, frames: int = 30_000) -> float:
        game = Game(load_world(character).level(int(LEVEL)))
        moves = [{character: MOVES[character][i // 60 * 7 % 11 % 4]} for i in range(frames)]
        started = time.perf_counter()
        for move in moves:
            game.step(**move)
        return frames / (time.perf_counter() - started)

    for who in CHARACTERS:
        compare(
            f"Game.step, {who}, frames/s",
            lambda who=who: rate(who),
            baselines.bare_steps_per_second,
        )


def graph() -> None:
    def rate(character: str, planner: str, *words: str) -> float:
        result = launch(character, "--level", LEVEL, "--planner", planner, "--speed", "max", *words)
        return result["frames"] / result["play_seconds"]

    with tempfile.TemporaryDirectory() as folder:
        record = "--record", f"{folder}/run.mcap", "--overwrite"
        for player in PLAYERS:
            name = " with ".join(player)
            compare(f"{name}, frames/s", lambda p=player: rate(*p), baselines.ring_trips_per_second)
            compare(
                "  recorded, against not",
                lambda p=player: rate(*p, *record),
                lambda p=player: rate(*p),
            )


def official() -> None:
    """Needs GF_OFFICIAL_KIT. The bare driver plays the same moves, with no graph and no agent."""
    kit = os.environ["GF_OFFICIAL_KIT"]

    def bare(character: str, moves: list[str]) -> float:
        return baselines.bare_official_frames_per_second(kit, character, int(LEVEL), moves)

    for character, planner in PLAYERS[:2]:
        words = character, "--level", LEVEL, "--planner", planner, "--speed", "max", "--official", kit
        with tempfile.TemporaryDirectory() as folder:
            launch(*words, "--record", f"{folder}/log")
            moves = [each.message.move for each in Log(f"{folder}/log") if isinstance(each.message, Action)]
        compare(
            f"the official game, {planner}, frames/s",
            lambda words=words: (result := launch(*words))["frames"] / result["play_seconds"],
            lambda who=character, moves=moves: bare(who, ["none", *moves[:-1]]),
            turns=5,
        )


def start() -> None:
    def seconds() -> float:
        with Bus(GRAPH, "/_speed", subscribes=[topics.LEVEL], lossy=True) as bus:
            started = time.perf_counter()
            with running("circle"):
                while not isinstance(bus.receive(), Packet):
                    pass
                return time.perf_counter() - started

    compare("gf launch until /level, seconds", seconds, baselines.import_seconds)


def jobs() -> None:
    def rate(processes: int) -> float:
        started = time.perf_counter()
        rows = subprocess.check_output([*GF, "bench", "circle", "--jobs", str(processes), "--json"])
        return len(rows.splitlines()) / (time.perf_counter() - started)

    compare("gf bench --jobs 2 against 1, runs/s", lambda: rate(2), lambda: rate(1), turns=3)


def realtime() -> None:
    """A frame was on time if the simulator had taken in the action for the state before it."""
    for character, planner in PLAYERS:
        with tempfile.TemporaryDirectory() as folder:
            launch(
                character, "--level", LEVEL, "--planner", planner, "--realtime", "--record", f"{folder}/log"
            )
            frames, on_time, heard = {}, [], set()
            for packet in Log(f"{folder}/log"):
                if isinstance(packet.message, Action):
                    frames[Heard(packet.header.sender, packet.topic, packet.header.seq)] = (
                        packet.message.frame
                    )
                elif packet.header.sender.startswith("/simulator"):
                    heard |= {frames.get(cause) for cause in packet.header.causes if isinstance(cause, Heard)}
                    if isinstance(packet.message, State) and packet.message.frame:
                        on_time.append(packet.message.frame - 1 in heard)
        print(f"real time, {character} with {planner}: {sum(on_time)} of {len(on_time)} on time")


def decision() -> None:
    for who in CHARACTERS:
        times = []
        for level in load_world(who).playable(who):
            game, planner = Game(level), Racer()
            follower = TableFollower(
                planner.plan(Problem(level, game.state, who)), level, who, PilotParameters()
            )
            while not game.state.over:
                started = time.perf_counter()
                move = follower.step(game.state)
                if game.state.frame:  # the clock waits for the first move
                    times.append(1000 * (time.perf_counter() - started))
                game.step(**{who: move})
        median, most = statistics.median(times), statistics.quantiles(times, n=1000)[-1]
        print(
            f"a decision of racer's {who}, ms: median {median:.2f}, 99.9% {most:.2f}, worst {max(times):.2f}"
        )


def idle(seconds: float = 10) -> None:
    with running("circle", "--speed", "max", "--stay") as process:
        process.stdout.readline()
        family = [psutil.Process(process.pid), *psutil.Process(process.pid).children()]
        before = sum(sum(each.cpu_times()[:2]) for each in family)
        time.sleep(seconds)
        used = sum(sum(each.cpu_times()[:2]) for each in family) - before
    print(f"an idle launch, all {len(family)} processes: {used / seconds:.1%} of a core")


def memory() -> None:
    for character, planner in PLAYERS:
        with running(
            character, "--level", LEVEL, "--planner", planner, "--speed", "max", "--stay"
        ) as process:
            process.stdout.readline()
            nodes = psutil.Process(process.pid).children()
            sizes = ", ".join(f"{node.cmdline()[-1]} {node.memory_info().rss / 1e6:.0f}" for node in nodes)
        print(f"resident MB after a level with {planner}: {sizes}")


def release(other_gf: str, seeds: str, *worlds: str) -> None:
    """The processor time of `gf bench` with racer, against the `gf` program of another installation."""

    def bench(name: str, *program: str) -> float:
        def rows(*words: str) -> list[dict]:
            command = [*program, "bench", *worlds, "--planner", "racer", "--jobs", "1", "--json", *words]
            return list(map(json.loads, subprocess.check_output(command).splitlines()))

        rows("--level", "1", "--runs", "1")  # compiles
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        runs = rows("--runs", seeds)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
        print(f"{name}: {seconds:.1f} s on a processor")
        for world in dict.fromkeys(run["world"] for run in runs):
            played = [run for run in runs if run["world"] == world]
            total = sum(run["seconds"] for run in played) / len({run["seed"] for run in played})
            won = sum(run["completed"] for run in played)
            print(f"  {world}: {won} of {len(played)} completed, {total:.1f} s of play", flush=True)
        return seconds

    compare(
        "gf bench with racer, processor seconds",
        lambda: bench("this code", *GF),
        lambda: bench("the other", other_gf),
        turns=1,
    )


if __name__ == "__main__":
    measures = {
        measure.__name__: measure
        for measure in (step, graph, official, start, jobs, realtime, decision, idle, memory)
    }
    if sys.argv[1:2] == ["release"] and len(sys.argv) > 4:
        sys.exit(release(*sys.argv[2:]))
    if not set(sys.argv[1:]) <= measures.keys():
        sys.exit(__doc__)
    for name in sys.argv[1:] or measures:
        measures[name]()
