"""Draws the jump that docs/racer.md works through, and prints its table.

python benchmarks/worked_jump.py docs/images/racer-jump.png
"""

import sys

from geofriends.msgs.agent import Marker
from geofriends.msgs.game import Level, Obstacle, Point
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.racer.control.manoeuvres import Manoeuvre
from geofriends.nodes.agents.racer.control.pilot import Pilot
from geofriends.nodes.agents.racer.model import UPRIGHT, step
from geofriends.nodes.agents.racer.planner import Racer
from geofriends.sim import Game
from geofriends.sim.compiled.world import LEFT, NONE, RIGHT, UP, Body, World
from geofriends.sim.render.picture import picture
from geofriends.sim.render.raster import rasterize

LEVEL = Level(
    starts={"circle": (200, 720)},
    diamonds=((1150, 440),),
    obstacles=(Obstacle(700, 500, 540, 260),),
    time_limit=60,
)
SPEED = 195.0
CANDIDATES = {
    "A": (Manoeuvre(UP, 1, NONE, 0, RIGHT, 0), "#d6336c"),
    "B": (Manoeuvre(RIGHT, 70, UP, 1, RIGHT, 0), "#1b7a3d"),
    "C": (Manoeuvre(RIGHT, 70, UP, 1, LEFT, 0), "#1b3a8c"),
}


def flight(world: World, body: Body, manoeuvre: Manoeuvre) -> list[Point]:
    path = [(body.x, body.y)]
    moves = [manoeuvre.first] * manoeuvre.first_frames + [manoeuvre.second] * manoeuvre.second_frames
    while moves or body.aloft:
        body = step(world, body, moves.pop(0) if moves else manoeuvre.last, 0.0)
        path.append((body.x, body.y))
    return path


def main(file: str) -> None:
    state = Game(LEVEL).place("circle", x=200, y=720, vx=SPEED, spin=SPEED / 40)
    table = Racer().plan(Problem(LEVEL, state, "circle"))
    body, markers = Body(200.0, 720.0, SPEED, 0.0, 0.0, SPEED / 40, 40.0, 0.0, UPRIGHT, 0.0), []
    for name, (manoeuvre, color) in CANDIDATES.items():
        pilot = Pilot(table, LEVEL, "circle", 0)
        path = flight(pilot.world, body, manoeuvre)
        total, frames = pilot.price(body, 1, manoeuvre), len(path) - 1
        print(f"{name}: {frames} frames, and {total - frames:.0f} to go: {total:.0f}")
        markers.append(Marker(name, "path", path, color, 2))
        markers.append(Marker(name, "dots", [path[-1]], color, 7, [f"{name}: {total:.0f} frames"]))
    rasterize(picture(LEVEL, state, markers), 0.75).save(file)


if __name__ == "__main__":
    main(sys.argv[1])
