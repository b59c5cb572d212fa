import pytest

from geofriends.msgs.game import Level, Obstacle
from geofriends.nodes.agents import Failure, Problem
from geofriends.nodes.agents.opu_scom.executor import TaskExecutor
from geofriends.nodes.agents.opu_scom.planner import OpuScom
from geofriends.nodes.agents.opu_scom.task import Tuning


@pytest.fixture
def level_of():
    def build(start, diamonds, *obstacles):
        boxes = tuple(Obstacle(*box) for box in obstacles)
        return Level(starts={"rectangle": start}, diamonds=tuple(diamonds), obstacles=boxes, time_limit=60)

    return build


@pytest.fixture
def finish():
    """Plays a game on from its state, replanning on request, until it ends or no plan is left."""

    def play(game):
        executor = None
        while not game.state.over:
            if executor is None or executor.replan_reason:
                orders = OpuScom().plan(Problem(game.level, game.state, "rectangle"))
                if isinstance(orders, Failure):
                    break
                executor = TaskExecutor(orders, game.level, "rectangle", Tuning())
            game.step(rectangle=executor.step(game.state))
        return game.state.caught

    return play
