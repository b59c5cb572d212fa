"""`--follower`: a bundled planner's plans, played by a user's code."""

from support import EXAMPLES, FAULTY, messages, small_room

BANG = f"{EXAMPLES / 'bang_bang.py'}:BangBang"
FLAT = EXAMPLES / "flat.xml"


def test_it_plays_rrts_plans_and_its_log_verifies_only_with_the_file(gf, tmp_path):
    words = "circle", "--world", FLAT, "--follower", BANG, "controller.lookahead:=0.7"
    assert gf.play(*words, "--record", "run.mcap")["completed"]
    statuses = messages(tmp_path / "run.mcap", "/circle/status")
    assert {(each["planner"], each["follower"]) for each in statuses} == {("rrt", "bang")}
    assert "if you trust it, add: --follower" in gf.refusal("bag", "verify", "run.mcap")
    gf("bag", "verify", "run.mcap", "--follower", BANG, "--node", "controller")


def test_a_subclass_of_a_bundled_follower_takes_its_place_and_its_parameters(gf, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from geofriends.nodes.agents.rrt.follower import PathFollower\n"
        "class Mine(PathFollower):\n"
        "    def step(self, state):\n"
        "        self.note(f'kp {self.parameters.kp:g}')\n"
        "        return super().step(state)\n"
    )
    world = small_room(tmp_path, "circle")
    gf.play(
        "circle", "--world", world, "--follower", "mine.py:Mine", "controller.kp:=7", "--record", "r.mcap"
    )
    assert all("kp 7" in each["notes"] for each in messages(tmp_path / "r.mcap", "/circle/status"))


def test_a_benchmark_tells_a_bug_in_its_constructor_from_a_refused_plan(gf, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from geofriends.nodes.agents.rrt.follower import PathFollower\n"
        "class Buggy(PathFollower):\n"
        "    def __init__(self, route): pass\n"
        "class Refuses(PathFollower):\n"
        "    def __init__(self, *words): raise ValueError('too long')\n"
    )
    words = "--planner", f"{EXAMPLES / 'nearest.py'}:Nearest", "--runs", "1", "--jobs", "1"
    rows = gf.json("bench", FLAT, *words, "--follower", "mine.py:Buggy", "--follower", "mine.py:Refuses")
    errors = {row["follower"]: row["error"] for row in rows}
    assert errors["Buggy"].startswith("TypeError")
    assert errors["Refuses"] == "pid cannot follow the plan: too long"


def test_a_benchmark_says_that_a_run_was_lost_to_a_plan_that_its_follower_refused(gf):
    (row,) = gf.json("bench", FLAT, "--planner", f"{FAULTY}:WrongDiamond", "--runs", 1)
    assert "names a diamond that the level does not have" in row["error"]
