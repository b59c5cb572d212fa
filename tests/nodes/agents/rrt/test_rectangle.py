"""The rectangle gets past each kind of obstacle that people draw."""

import pytest

from geofriends.msgs.game import Level, Obstacle
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.rrt.follower import PathFollower
from geofriends.nodes.agents.rrt.pid import Gains
from geofriends.nodes.agents.rrt.planner import Rrt
from geofriends.sim import Game


def stairs(rise, tread):
    return [(500 + i * tread, 760 - rise * (i + 1), 740 - i * tread, rise) for i in range(3)]


KINDS = {  # the start, the diamond and the obstacles
    "short treads": ((150, 700), (1180, 510), stairs(64, 128)),
    "treads too short to stop on": ((150, 700), (1180, 660), stairs(16, 48)),
    "a high ledge on the left": ((1100, 700), (100, 610), [(40, 664, 500, 32)]),
    "a step under a roof": ((150, 700), (1100, 680), [(600, 728, 640, 32), (700, 400, 200, 264)]),
    "a long leap": ((300, 140), (1180, 300), [(40, 200, 480, 32), (940, 350, 300, 32)]),
    "a start over a wide hole": ((640, 100), (100, 450), [(40, 500, 500, 32), (740, 500, 500, 32)]),
    "a hole beside a wall": ((900, 340), (200, 700), [(40, 400, 1136, 32)]),
    "a thin wall to climb over": ((150, 700), (1100, 700), [(600, 696, 16, 64)]),
    "a diamond behind a thin wall": ((150, 700), (632, 700), [(600, 400, 16, 360)]),
    "a diamond above a thin ledge": ((150, 700), (600, 600), [(400, 616, 400, 16)]),
    "a narrow pocket": ((700, 700), (120, 600), [(204, 400, 200, 296)]),
    "the lowest tunnel": ((150, 700), (1100, 720), [(500, 400, 300, 308)]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_it_gets_past(kind):
    start, diamond, boxes = KINDS[kind]
    obstacles = tuple(Obstacle(*box) for box in boxes)
    level = Level(starts={"rectangle": start}, diamonds=(diamond,), obstacles=obstacles, time_limit=60)
    game = Game(level, delay=level.action_delay)
    while not game.state.over:
        path = Rrt(shortcuts=200).plan(Problem(level, game.state, "rectangle", game.state.frame))
        follower = PathFollower(path, level, "rectangle", Gains())
        while not (game.state.over or follower.replan_reason):
            game.step(rectangle=follower.step(game.state))
    assert game.completed
