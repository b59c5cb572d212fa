"""Racer as one half of a team, in a small room where two diamonds need a lift and one does not."""

import pytest
from msgspec.structs import replace

from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs import topics
from geofriends.msgs.game import Level, Obstacle, Teleop, partner_of
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.racer.partner.follower import PartnerFollower, PartnerParameters
from geofriends.nodes.agents.racer.planner import Racer
from geofriends.sim import Game, load_world
from geofriends.sim.levels.writing import world_xml

from support import ROOT

ROOM = Level(
    starts={"circle": (400, 720), "rectangle": (620, 710)},
    diamonds=((220, 170), (640, 170), (830, 700)),
    obstacles=(Obstacle(880, 40, 360, 720),),
    time_limit=70,
)
STUBBORN = f"{ROOT}/benchmarks/strangers.py:Stubborn"  # it takes the right-hand diamond first, or none


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    (path := tmp_path_factory.mktemp("worlds") / "room.xml").write_bytes(world_xml([ROOM]))
    return str(path)


def watched(room, planners, role):
    graph, states, statuses = local_graph(room, 1, planners, simulator={"action_delay": 1}), [], []
    graph.listen(topics.STATE, states.append)
    graph.listen(topics.STATUS.under(role), statuses.append)
    return graph, states, statuses


def words(statuses):
    return [status.request and status.request.words for status in statuses]


@pytest.mark.parametrize(
    ("me", "requests"),
    [("circle", {"Lie flat here", "Grow"}), ("rectangle", {"Stay in my middle", "Jump now"})],
)
def test_it_completes_the_level_with_a_late_stranger_and_says_what_it_wants(room, me, requests):
    graph, _, statuses = watched(room, {me: "racer", partner_of(me): STUBBORN}, me)
    assert play(graph).completed
    assert requests <= set(words(statuses))
    assert any("the partner has a plan of its own" in status.notes for status in statuses[:200])


def test_two_racers_play_as_the_team_does(room):
    apart, together = ({"circle": "racer", "rectangle": "racer"}, {"both": "racer"})
    (pair, by_two, _), (team, by_one, _) = watched(room, apart, "circle"), watched(room, together, "both")
    assert play(pair).completed and play(team).completed
    assert [replace(state, header=None) for state in by_two] == [
        replace(each, header=None) for each in by_one
    ]


def test_the_circle_uses_a_person_who_only_lies_flat_and_then_stands_tall(room):
    graph, states, statuses = watched(room, {"circle": "racer"}, "circle")
    graph.publish(topics.TELEOP.under("rectangle"), Teleop(move="morph_down"))
    graph.run(
        until=lambda: (
            words(statuses[-1:]) == ["Grow"] and abs(states[-1].circle.vy) < 1 < states[-1].seconds - 8
        )
    )
    graph.publish(topics.TELEOP.under("rectangle"), Teleop(move="morph_up"))
    grown_at = states[-1].seconds
    graph.run(until=lambda: states[-1].caught[1])
    assert states[-1].caught[1] and states[-1].seconds < grown_at + 5


def test_the_rectangle_does_what_it_can_alone_and_then_waits_flat_for_a_circle_that_does_nothing(room):
    graph, states, statuses = watched(room, {"rectangle": "racer"}, "rectangle")
    graph.run(until=lambda: len(states) > 900)
    assert states[-1].caught == (False, False, True)
    assert states[-1].rectangle.height < 55 and words(statuses)[-1] == "Jump on me"


def test_a_plan_for_another_level_is_refused(room):
    level = load_world(room).level(1)
    route = Racer().plan(Problem(level, replace(Game(level).state, frame=1), "circle"))
    with pytest.raises(ValueError, match="diamond that the level does not have"):
        PartnerFollower(replace(route, diamonds=[7]), level, "circle", PartnerParameters())


def test_a_flat_rectangle_that_sways_at_the_mark_is_told_only_to_hold_still(room):
    graph, states, statuses = watched(room, {"circle": "racer"}, "circle")
    for move, until in ("morph_down", 100), ("move_right", 130), ("move_left", 175), ("move_right", 200):
        graph.publish(topics.TELEOP.under("rectangle"), Teleop(move=move))
        graph.run(until=lambda until=until: len(states) > until)
    assert set(words(statuses[100:])) == {"Hold still"}
