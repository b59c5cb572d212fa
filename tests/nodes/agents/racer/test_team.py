"""Racer as a team, on small levels that each need one manoeuvre. The arena's right half is filled in."""

import math

import pytest
from msgspec.structs import replace

from geofriends.msgs.agent import Failure
from geofriends.msgs.game import Level, Obstacle
from geofriends.msgs.team import Errands
from geofriends.nodes.agents import Problem
from geofriends.nodes.agents.racer.planner import Racer
from geofriends.nodes.agents.racer.team.follower import TeamFollower, TeamParameters
from geofriends.sim import Game

HIGH = 400, 150  # only a jump from the tall rectangle gets there


def level_for(circle, rectangle, diamonds, obstacles=(), right=760):
    boxes = tuple(Obstacle(*box) for box in [(right, 40, 1240 - right, 720), *obstacles])
    starts = {"circle": circle, "rectangle": rectangle}
    return Level(starts=starts, diamonds=tuple(diamonds), obstacles=boxes, time_limit=30, action_delay=1)


class Match:
    """Plays the team as a controller would, and keeps what it saw."""

    def __init__(self, level, seed=0, **parameters):
        self.game, self.parameters = Game(level, seed, delay=1), TeamParameters(**parameters)
        self.phases, self.requests, self.markers = set(), [], []
        self.follower = self.plan()

    def plan(self):
        level = self.game.level
        route = Racer().plan(Problem(level, level.sensed(self.game.state), "both", markers=self.markers))
        return None if isinstance(route, Failure) else TeamFollower(route, level, "both", self.parameters)

    @property
    def detail(self):
        return self.follower.insight().detail

    def play(self, until=lambda: False, **overrides):
        level = self.game.level
        while self.follower and not self.game.state.over and not until():
            self.game.step(**self.follower.step(level.sensed(self.game.state)) | overrides)
            self.phases.add(self.detail["phase"])
            if self.follower.replan_reason:
                self.requests.append(self.follower.replan_reason)
                self.follower = self.plan()
        return self


LIFT = level_for((120, 720), (600, 710), [HIGH])
MANOEUVRES = {
    "lifts the circle": (LIFT, {"mount", "leap"}),
    "carries it over a platform that it would fall through": (
        level_for(
            (80, 360), (220, 350), [(1150, 110)], [(40, 400, 300, 360), (340, 400, 860, 360, "yellow")], 1200
        ),
        {"mount"},
    ),
    "catches it as it comes up a shaft": (
        level_for(
            (120, 720),
            (620, 515),
            [(390, 120)],
            [(40, 568, 720, 32, "yellow"), (40, 40, 260, 464), (480, 40, 60, 464)],
        ),
        {"mount", "leap"},
    ),
    "throws the rectangle onto a ledge": (
        level_for((300, 720), (130, 710), [(730, 608)], [(520, 640, 240, 120), (640, 40, 120, 536)]),
        {"throw"},
    ),
    "bounces the rectangle over a gap": (
        level_for(
            (600, 720),
            (130, 480),
            [(1160, 470)],
            [(40, 530, 390, 32), (800, 530, 440, 32), (1060, 40, 24, 490, "green")],
            1230,
        ),
        {"throw"},
    ),
    "carries the circle over a gap": (
        level_for(
            (120, 180),
            (150, 300),
            [(1150, 80)],
            [(40, 360, 560, 400, "yellow"), (700, 360, 540, 400, "yellow")],
            1230,
        ),
        {"leap"},
    ),
    "changes places where the roof is high": (
        level_for(
            (90, 720),
            (900, 710),
            [(90, 600), (950, 560)],
            [
                (40, 640, 100, 16, "green"),
                (140, 40, 200, 616),
                (660, 40, 240, 616),
                (900, 640, 100, 16, "yellow"),
            ],
            1000,
        ),
        {"apart"},
    ),
    "lifts the circle before the rectangle's one-way drop": (
        level_for((100, 560), (300, 550), [(200, 70), (100, 730)], [(40, 600, 420, 96)]),
        {"mount", "leap", "apart"},
    ),
}


@pytest.mark.parametrize(("level", "phases"), MANOEUVRES.values(), ids=MANOEUVRES)
def test_it_completes_a_level_that_needs_both(level, phases):
    match = Match(level).play()
    assert match.game.completed and match.phases >= phases


def test_the_two_work_at_once():
    match = Match(level_for((330, 720), (470, 710), [(80, 720), (720, 720)])).play()
    assert match.game.completed
    assert match.game.state.circle.x < 200 and match.game.state.rectangle.x > 500


def test_a_fall_costs_another_mount_and_not_the_level():
    match = Match(LIFT)
    match.play(until=lambda: "leap" in match.phases)
    match.game.place("circle", 80, 720)
    match.phases.clear()
    assert match.play().game.completed
    assert "mount" in match.phases and not match.requests


def test_a_new_plan_takes_over_in_mid_ride():
    match = Match(level_for((400, 600), (400, 710), [HIGH]))
    match.play(until=lambda: match.game.state.frame > 60 and match.game.state.circle.y < 660)
    match.follower, match.phases = match.plan(), set()
    assert match.play().game.completed
    assert "mount" not in match.phases


def test_the_circle_jumps_again_as_it_comes_down_on_the_rectangle():
    def rebounds(seed):
        match = Match(LIFT, seed)
        match.play(until=lambda: match.game.state.circle.vy < -400 and match.game.state.circle.y < 560)
        return "carry" not in match.phases and match.play().game.completed

    assert any(map(rebounds, range(3)))


def test_no_meeting_is_looked_for_where_neither_is_stuck():
    level = level_for((330, 720), (470, 710), [(80, 500), (720, 720)])
    assert [type(act) for act in Match(level).follower.route.acts] == [Errands]


def test_the_circle_goes_on_when_a_person_holds_the_rectangle():
    level = level_for((330, 720), (700, 710), [(80, 720), (600, 560), (120, 130)])
    match = Match(level, idle_seconds=2)
    match.play(until=lambda: all(match.game.state.caught[:2]), rectangle="none")
    match.play(until=lambda: match.detail["phase"] == "carry" or match.detail["waiting"], rectangle="none")
    assert not match.game.state.over
    assert match.game.state.caught == (True, True, False)


def test_it_catches_what_it_can_of_a_level_that_cannot_be_completed():
    match = Match(level_for((120, 720), (600, 710), [(1000, 400), (250, 700)])).play()
    assert match.game.state.caught == (False, True)
    assert match.follower is None


def test_it_shows_both_routes_and_the_meetings():
    match = Match(LIFT)
    markers = {marker.layer: marker for marker in match.markers}
    assert markers["meetings"].labels == ["1 mount", "2 leap"]
    assert math.dist(markers["circle route"].points[-1], HIGH) < 100
    assert len(markers["rectangle route"].points) > 2
    assert match.follower.insight().markers[0].points == markers["meetings"].points[:1]


def test_a_plan_for_another_level_is_refused():
    route = Racer().plan(Problem(LIFT, Game(LIFT).state, "both"))
    with pytest.raises(ValueError, match="diamond that the level does not have"):
        TeamFollower(replace(route, diamonds=[7]), LIFT, "both", TeamParameters())


def test_plans_that_lead_to_nothing_are_asked_for_ever_more_slowly():
    match = Match(LIFT)
    frames = []
    for _ in range(6):
        while not match.follower.replan_reason:
            match.follower.step(LIFT.sensed(match.game.step()))
            match.follower.ask_for_plan("in vain")
        frames.append(match.game.state.frame)
        earlier, match.follower = (
            match.follower,
            TeamFollower(match.follower.route, LIFT, "both", match.parameters),
        )
        match.follower.take_over_from(earlier)
    assert frames == [1, 2, 103, 204, 505, 806]
