"""How late an entry's moves act in the official game: python benchmarks/entry_delay.py KIT

The rectangle is pushed for single frames, and each push is then looked for in its sensed speed.
A delay of 0 would be a move that is chosen on frame n and acts in frame n + 1.
"""

import argparse
import re
import tempfile
from collections import Counter
from pathlib import Path

from geofriends.msgs.game import Level
from geofriends.nodes.agents import Follower, Planner, Route
from geofriends.sim.levels.writing import world_xml

from entry_results import build, copy_kit, play, share_in_time

SETTLED, PERIOD = 100, 10  # frames
PUSH = 1.0  # px/s: a push adds 2.2, less friction


class Pushes(Route, tag="pushes"):
    pass


class Pusher(Follower):
    name, route_type = "pusher", Pushes
    pushed, way, vx = None, 1, 0.0

    def step(self, state):
        gain, self.vx = (state.rectangle.vx - self.vx) * self.way, state.rectangle.vx
        if self.pushed and gain > PUSH:
            print("delay", state.frame - self.pushed - 1)
            self.pushed = None
        if state.frame < SETTLED or state.frame % PERIOD:
            return "none"
        if self.pushed:
            print("delay lost")
        self.pushed, self.way = state.frame, -self.way
        return "move_right" if self.way > 0 else "move_left"


class Impulses(Planner):
    follower = Pusher

    def plan(self, problem):
        return Pushes()


def measure(kit: str, seconds: int, *words: str) -> tuple[Counter[str], float]:
    """The pushes by their delay, and the share of all moves that were in time."""
    level = Level(starts={"rectangle": (640, 710)}, diamonds=((100, 100),), time_limit=seconds)
    with tempfile.TemporaryDirectory() as folder:
        (world := Path(folder, "impulses.xml")).write_bytes(world_xml([level]))
        copy = copy_kit(kit, Path(folder), world)
        build(copy, "--planner", f"{__file__}:Impulses", *words)
        output = play(copy)
    return Counter(re.findall(r"\] delay (\w+)", output)), share_in_time(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit")
    parser.add_argument("--seconds", type=int, default=21)
    parser.add_argument("--wait", nargs="+", default=["8", "0"], help="values of gf entry's --wait")
    options = parser.parse_args()
    for wait in options.wait:
        delays, in_time = measure(options.kit, options.seconds, "--wait", wait)
        spread = ", ".join(f"{delay}: {count}" for delay, count in sorted(delays.items()))
        print(
            f"--wait {wait}: {in_time:.1%} of moves in time; pushes by delay in frames: {spread}", flush=True
        )


if __name__ == "__main__":
    main()
