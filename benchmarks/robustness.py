"""How a planner fares on levels and physics that it was not tuned on.

python benchmarks/robustness.py WORLD... [--planner racer] [--runs 2] [--only mirrored] [--failures DIR]
"""

import argparse
import math
import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from msgspec.structs import replace

from geofriends.launch.runs import Summary, local_graph, play
from geofriends.msgs import topics
from geofriends.msgs.agent import Marker
from geofriends.msgs.game import MOVES, Level, Obstacle, Point, State
from geofriends.sim import Game, LevelError, load_world, rules
from geofriends.sim.picture import picture
from geofriends.sim.raster import rasterize

SHIFT = 5.0  # px: off every grid that levels are drawn on
WANDER_FRAMES, RANDOM_DIAMONDS = 4000, 5
GROUPS = {"black": "Black", "yellow": "Green", "green": "Yellow"}  # as level files name the colours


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


def scrambled(level: Level) -> Level:
    """A random level for the same character. Random play passed its diamonds, so all can be caught."""
    dice = random.Random(f"{level.world} {level.number}")
    (who,) = level.starts
    shelves = [
        Obstacle(
            dice.uniform(-60, 1100), dice.uniform(220, 690), dice.uniform(100, 500), dice.uniform(16, 48)
        )
        for _ in range(dice.randint(4, 9))
    ]
    heights = [dice.uniform(20, 60) for _ in range(dice.randint(0, 2))]
    steps = [Obstacle(dice.uniform(40, 1100), rules.FLOOR - h, dice.uniform(100, 300), h) for h in heights]
    start = dice.uniform(100, 1180), 120.0
    level = replace(level, starts={who: start}, obstacles=(*shelves, *steps), time_limit=60.0)
    game = Game(level)
    path: list[Point] = []
    while len(path) < WANDER_FRAMES:
        move = dice.choice([move for move in MOVES[who] if move not in ("none", "grow")])
        for _ in range(dice.randint(20, 200) if move.endswith(("left", "right")) else 15):
            body = game.step(**{who: move}).body(who)
            path.append((body.x, body.y))
    far_apart = [start]
    while len(far_apart) <= RANDOM_DIAMONDS:
        far_apart.append(max(path, key=lambda point: min(math.dist(point, other) for other in far_apart)))
    return replace(level, diamonds=tuple(far_apart[1:]))


def same(level: Level) -> Level:
    return level


CONDITIONS: dict[str, tuple[Callable[[Level], Level], dict[str, float]]] = {
    "plain": (same, {}),
    "mirrored": (mirrored, {}),
    "shifted": (shifted, {}),
    "random": (scrambled, {}),
    "noisy": (same, {"noise": 2.0}),
    "late": (same, {"action_delay": 1}),
    "slippery": (same, {"friction": 0.95, "force": 1.05}),
    "sticky": (same, {"friction": 1.05, "force": 0.95}),
    "everything": (same, {"noise": 2.0, "action_delay": 1, "friction": 1.05, "force": 0.95}),
}


def save(level: Level, path: Path) -> None:
    root = Element("Levels")
    parent = SubElement(root, "Level1")
    SubElement(parent, "TimeLimit", value=str(level.time_limit))
    for who, (x, y) in level.starts.items():
        SubElement(parent, f"{'Ball' if who == 'circle' else 'Square'}StartingPosition", X=str(x), Y=str(y))
    for x, y in level.diamonds:
        SubElement(SubElement(parent, "Collectibles"), "Collectible", X=str(x), Y=str(y))
    for box in level.obstacles:
        sizes = {"X": box.x, "Y": box.y, "width": box.width, "height": box.height}
        group = SubElement(parent, f"{GROUPS[box.color]}Obstacles")
        SubElement(group, "Obstacle", {name: str(size) for name, size in sizes.items()})
    ElementTree(root).write(path)


def solo_levels(world: str) -> Iterator[Level]:
    levels = load_world(world)
    for number in levels.numbers:
        try:
            level = levels.level(number)
        except LevelError:
            continue
        if len(level.starts) == 1:
            yield level


def run(level: Level, planner: str, seed: int, physics: dict[str, float], failure: Path | None) -> Summary:
    """Plays a level, and draws the run to `failure` if it fails."""
    (who,) = level.starts
    states: list[State] = []
    with tempfile.TemporaryDirectory() as folder:
        save(level, file := Path(folder) / "level.xml")
        graph = local_graph(str(file), 1, {who: planner}, seed, simulator=physics)
        graph.listen(topics.STATE, states.append)
        summary = play(graph)
    if failure and not summary.completed:
        trail = Marker("trail", "path", [(state.body(who).x, state.body(who).y) for state in states[::5]])
        failure.parent.mkdir(parents=True, exist_ok=True)
        rasterize(picture(level, states[-1], [trail], failure.stem), 0.5).save(failure)
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("worlds", nargs="+")
    parser.add_argument("--planner", default="racer")
    parser.add_argument("--runs", type=int, default=2, help="seeds a level")
    parser.add_argument("--only", action="append", choices=CONDITIONS)
    parser.add_argument("--failures", type=Path, help="a folder for pictures of the failed runs")
    options = parser.parse_args()

    print(f"{'condition':12}{'world':16}{'completed':>10}{'seconds':>9}  failed (level/seed)")
    for condition in options.only or CONDITIONS:
        change, physics = CONDITIONS[condition]
        for world in options.worlds:
            runs, seconds, failed = 0, 0.0, []
            for level in map(change, solo_levels(world)):
                for seed in range(options.runs):
                    name = f"{condition}-{level.world}-{level.number}-{seed}.png"
                    summary = run(
                        level, options.planner, seed, physics, options.failures and options.failures / name
                    )
                    runs += 1
                    seconds += (summary.seconds if summary.completed else summary.time_limit) / options.runs
                    if not summary.completed:
                        failed.append(f"{level.number}/{seed}")
            completed = f"{runs - len(failed)}/{runs}"
            print(
                f"{condition:12}{Path(world).stem:16}{completed:>10}{seconds:9.1f}  {' '.join(failed)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
