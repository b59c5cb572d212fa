"""`gf planners --check` names each kind of fault, and only that kind."""

import pytest

from geofriends.launch.checks.planner import check

from support import EXAMPLES, FAULTY

SOURCE = """
import random
from geofriends.msgs.path import Path, PathPoint
from geofriends.nodes.agents import Insight, Planner
from geofriends.nodes.agents.rrt.follower import PathFollower

class Base(Planner):
    characters = ("circle",)
    def plan(self, problem):
        return Path([PathPoint(self.x(problem), 720)])

class Unseeded(Base):
    def x(self, problem):
        return random.uniform(100, 1000)

class Hashes(Base):
    def x(self, problem):
        return 100 + hash("diamond") % 1000

kept = {}
class Caches(Base):
    def x(self, problem):
        return kept.setdefault("x", problem.body.x)

class Edits(Base):
    def x(self, problem):
        problem.level.starts.clear()
        return 100

class Nudged(PathFollower):
    watched = False
    def step(self, state):
        return "jump" if self.watched else "none"
    def insight(self):
        self.watched = True
        return Insight()

class Watched(Base):
    follower = Nudged
    def x(self, problem):
        return 100

class Dithers:
    characters = ("circle",)
    def act(self, observation):
        return random.randrange(5)
"""


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("Unseeded", "repeats", "another plan"),
        ("Hashes", "repeats", "another plan"),
        ("Dithers", "repeats", "other moves"),
        ("Caches", "stateless", "once it had solved others"),
        ("Edits", "interface", "changed the problem's level"),
        ("Watched", "interface", "`insight` must change nothing"),
        (f"{FAULTY}:Raises", "interface", "ZeroDivisionError"),
        (f"{FAULTY}:Segfaults", "interface", "SIGSEGV"),
        (f"{FAULTY}:GivesUp", "interface", "made no plan"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_fault_is_named(tmp_path, name, kind, cause):
    (tmp_path / "mine.py").write_text(SOURCE)
    findings = check(name if ":" in name else f"{tmp_path / 'mine.py'}:{name}", "", None)
    (failed,) = [each for each in findings if each.passed is False]
    assert failed.check == kind
    assert cause in failed.detail


def test_the_command_exits_0_only_for_a_sound_planner(gf):
    findings = gf.json("planners", "--check", f"{EXAMPLES / 'nearest.py'}:Nearest")
    assert [each["passed"] for each in findings] == [True] * 3
    assert "FAILED" in gf("planners", "--check", f"{FAULTY}:Nonsense", status=1).stdout


def test_the_list_has_the_parameters_of_each_of_a_planners_followers(gf):
    (racer,) = [each for each in gf.json("planners") if each["name"] == "racer"]
    assert {"pilot.effort", "team.effort"} <= {each["name"] for each in racer["controller_parameters"]}
