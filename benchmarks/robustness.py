"""How a planner fares on levels and physics that it was not tuned on, with its losses sorted by kind.

python benchmarks/robustness.py circle rectangle both --generated 100 [--official KIT] [--failures DIR]
python benchmarks/robustness.py rectangle --generated 100 [--first 0] [--hard]
python benchmarks/robustness.py WORLD... [--planner racer] [--runs 2] [--only mirrored]
"""

import argparse
import math
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from geofriends.launch.graph.composition import chosen_planners
from geofriends.launch.graph.description import load_launch
from geofriends.launch.graph.runs import Summary, local_graph, play
from geofriends.msgs import topics
from geofriends.msgs.agent import Marker, Plan
from geofriends.msgs.game import ROLES, Level, Obstacle, Rectangle, State, role_of
from geofriends.sim import load_world, rules
from geofriends.sim.generator import generate
from geofriends.sim.levels.writing import world_xml
from geofriends.sim.render.picture import COLORS, picture
from geofriends.sim.render.raster import rasterize

SHIFT = 5.0  # px: off every grid that levels are drawn on
STILL_FRAMES, STILL = 800, 40.0  # a character that ends within this many px for so long is stuck


def moved(level: Level, to: Callable[[float], float]) -> Level:
    def box(old: Obstacle) -> Obstacle:
        left, right = sorted((to(old.x), to(old.right)))
        return replace(old, x=left, width=right - left)

    return replace(
        level,
        starts={who: (to(x), y) for who, (x, y) in level.starts.items()},
        diamonds=tuple((to(x), y) for x, y in level.diamonds),
        obstacles=tuple(map(box, level.obstacles)),
    )


def mirrored(level: Level) -> Level:
    return moved(level, lambda x: rules.ARENA_WIDTH - x)


def shifted(level: Level) -> Level:
    """What touches a side wall, or starts beside one, stays there."""
    return moved(level, lambda x: x + SHIFT if rules.LEFT + 60 < x < rules.RIGHT - 60 else x)


def same(level: Level) -> Level:
    return level


CONDITIONS: dict[str, tuple[Callable[[Level], Level], dict[str, float]]] = {
    "plain": (same, {}),
    "mirrored": (mirrored, {}),
    "shifted": (shifted, {}),
    "noisy": (same, {"noise": 2.0}),
    "late": (same, {"action_delay": 2}),
    "slippery": (same, {"friction": 0.95, "force": 1.05}),
    "sticky": (same, {"friction": 1.05, "force": 0.95}),
    "everything": (same, {"noise": 2.0, "action_delay": 2, "friction": 1.05, "force": 0.95}),
}


def kind_of_loss(states: list[State], plans: list[Plan]) -> str:
    bodies = [state.rectangle or state.circle for state in states[-STILL_FRAMES:]]
    last = bodies[-1]
    if plans[0].failure:
        return "no route from the start"
    if isinstance(last, Rectangle):
        if abs(math.remainder(last.angle - math.pi, math.tau)) < 0.1:
            return "upside down"
        tilted = abs(math.remainder(last.angle, math.pi / 2)) > rules.LYING_MAX_TILT
        if tilted and all(math.dist((body.x, body.y), (last.x, last.y)) < STILL for body in bodies):
            return "wedged"
    return "no route to the rest" if plans[-1].failure else "out of time"


def run(
    level: Level, planner: str, seed: int, simulator: dict[str, Any], drawing: Path | None
) -> tuple[Summary, str | None]:
    """Plays a level. If the run is lost, it also gives the kind of loss, and draws it."""
    planners = chosen_planners(load_launch(role_of(level.starts), [planner]))
    states: list[State] = []
    plans: list[Plan] = []
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "level.xml").write_bytes(world_xml([level]))
        graph = local_graph(str(file), 1, planners, seed, simulator=simulator)
        graph.listen(topics.STATE, states.append)
        for role in planners:
            graph.listen(topics.PLAN.under(role), plans.append)
        summary = play(graph)
    if summary.completed:
        return summary, None
    kind = kind_of_loss(states, plans)
    if drawing:
        paths = {who: [(each.body(who).x, each.body(who).y) for each in states[::5]] for who in level.starts}
        trails = [Marker("trail", "path", path, COLORS[f"{who} trail"]) for who, path in paths.items()]
        drawing.parent.mkdir(parents=True, exist_ok=True)
        caption = f"{drawing.stem}: {kind} ({level.description})"
        rasterize(picture(level, states[-1], trails, caption), 0.5).save(drawing)
    return summary, kind


def measure(condition: str, world: str, options: argparse.Namespace) -> None:
    change, physics = CONDITIONS[condition]
    simulator = physics | ({"official": options.official} if options.official else {})
    numbers = range(options.first, options.first + options.generated)
    levels = [generate(world, number, options.hard) for number in numbers] or load_world(world).playable()
    runs, seconds, losses = 0, 0.0, defaultdict(list)
    played, lost_with = Counter[str](), Counter[str]()
    for level in map(change, levels):
        features = set(level.description.split(", ")) if options.generated else set()
        for seed in range(options.runs):
            drawing = (
                options.failures and options.failures / f"{condition}-{level.world}-{level.number}-{seed}.png"
            )
            summary, loss = run(level, options.planner, seed, simulator, drawing)
            runs += 1
            played.update(features)
            seconds += (summary.time_limit if loss else summary.seconds) / options.runs
            if loss:
                losses[loss].append(f"{level.number}/{seed}")
                lost_with.update(features)
    completed = f"{runs - sum(map(len, losses.values()))}/{runs}"
    print(f"{condition:12}{Path(world).stem:16}{completed:>10}{seconds:9.1f}", flush=True)
    for kind, lost in sorted(losses.items()):
        print(f"    {kind} (level/seed): {' '.join(lost)}", flush=True)
    for feature in sorted(lost_with, key=lambda name: (-lost_with[name] / played[name], name)):
        print(f"    levels with {feature}: lost {lost_with[feature]} of {played[feature]} runs", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("worlds", nargs="+", help="level files, or characters with --generated")
    parser.add_argument("--planner", default="racer", help="as for gf launch, so A+B too")
    parser.add_argument("--generated", type=int, default=0, metavar="N", help="play N generated levels")
    parser.add_argument("--first", type=int, default=0, help="the first generated level's seed")
    parser.add_argument("--hard", action="store_true", help="give each generated level a hard feature")
    parser.add_argument("--runs", type=int, default=1, help="seeds a level")
    parser.add_argument("--only", action="append", choices=CONDITIONS)
    parser.add_argument("--official", metavar="KIT", help="play in the official game")
    parser.add_argument("--failures", type=Path, help="a folder for pictures of the lost runs")
    options = parser.parse_args()
    if options.generated and not set(options.worlds) <= set(ROLES):
        parser.error("with --generated, name circle, rectangle or both")
    if options.hard and not (options.generated and options.worlds == ["rectangle"]):
        parser.error("--hard is for the rectangle's generated levels")
    possible = [name for name, (_, physics) in CONDITIONS.items() if not (options.official and physics)]
    if not set(options.only or ()) <= set(possible):
        parser.error(f"the official game's physics is fixed; choose from {', '.join(possible)}")

    print(f"{'condition':12}{'world':16}{'completed':>10}{'seconds':>9}")
    for condition in options.only or (["plain"] if options.generated else possible):
        for world in options.worlds:
            measure(condition, world, options)


if __name__ == "__main__":
    main()
