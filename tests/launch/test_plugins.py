"""The code that plays is the code that was named."""

import json
import os
import signal
import sys
import textwrap

import psutil
import pytest

from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs import topics
from geofriends.msgs.errors import UserError
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.runtime.local import LocalGraph

from support import all_ended, messages, write_world

AGENT = """
import importlib
from geofriends.nodes.agents import *
{top}
class Push(Route, tag="push"):
    move: str

class Pusher(Follower):
    name, route_type = "pusher", Push
    def step(self, state):
{step}

class Mine(Planner):
    follower = Pusher
    gain: float = 1.0
    {fields}
    def plan(self, problem):
{plan}
"""


def agent(
    folder, top="", plan="return Push('roll_right')", step="return self.route.move", fields="", **files
):
    """A planner that holds one move. `files` are its neighbouring modules."""
    folder.mkdir(exist_ok=True)
    plan, step = (textwrap.indent(text, " " * 8) for text in (plan, step))
    (folder / "agent.py").write_text(AGENT.format(top=top, plan=plan, step=step, fields=fields))
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    return f"{folder}/agent.py:Mine"


@pytest.fixture
def world(tmp_path):
    return write_world(tmp_path / "w.xml", circle=(200, 720), diamonds=[(500, 720)], time_limit=4)


def graph_of(world, *planners):
    nodes = [NodeSpec(kind, "circle", planners=planners) for kind in ("planner", "controller")]
    graph = LocalGraph([NodeSpec("simulator", parameters={"world": world, "paused": True}), *nodes])
    graph.run()
    return graph


def next_move(graph):
    actions = []
    graph.listen(topics.ACTION.under("circle"), actions.append)
    graph.call("/simulator", "step", frames=3)
    return actions[-1].move


def swap(graph, name):
    return graph.call("/circle/planner", "set_parameter", name="planner", value=name).error


@pytest.mark.parametrize(
    "code",
    [
        {"top": "import helpers", "plan": "return Push(helpers.MOVE)"},
        {"plan": "import helpers\nreturn Push(helpers.MOVE)"},
        {"step": "return importlib.import_module('help' + 'ers').MOVE"},
    ],
    ids=["early", "late", "computed"],
)
def test_copies_of_a_folder_each_play_their_own_neighbours_and_their_edits(tmp_path, world, code):
    moves = {"v1": "jump", "v2": "grow"}
    graph = graph_of(world, *(agent(tmp_path / v, helpers=f"MOVE = {moves[v]!r}", **code) for v in moves))
    for version in ("v1", "v2", "v1"):
        assert swap(graph, f"{version}/mine") is None
        assert next_move(graph) == moves[version]
    (tmp_path / "v2/helpers.py").write_text("MOVE = 'none'")  # the same size, within the second
    assert swap(graph, "v2/mine") is None
    assert next_move(graph) == "none"


def test_copies_of_a_package_play_their_own_modules_though_one_is_installed(tmp_path, world, monkeypatch):
    specs, top = [], "from pack import helpers\nfrom .helpers import MOVE"
    for version, move in (("v1", "jump"), ("v2", "grow")):
        (tmp_path / version).mkdir()
        files = {"__init__": "", "helpers": f"MOVE = {move!r}"}
        specs.append(agent(tmp_path / version / "pack", top, "return Push(helpers.MOVE)", **files))
    monkeypatch.syspath_prepend(tmp_path / "v1")
    graph = graph_of(world, *specs)
    assert (swap(graph, "v2/pack/mine"), next_move(graph)) == (None, "grow")


def test_a_swap_plays_edited_code_in_both_nodes_or_is_refused(gf, tmp_path, world):
    spec = agent(tmp_path / "v")
    gf.start("launch", "circle", "--world", world, "--planner", spec, "simulator.paused:=true").read_until(
        "playing"
    )
    gf.call("/simulator", "step", frames=2)
    gf.call("/circle/planner", "set_parameter", name="gain", value=7)
    watcher = gf.watch(status := topics.STATUS.under("circle"))

    def plays():
        frame = gf.call("/simulator", "step", frames=3)
        return watcher.until(status, lambda each: each.frame == frame).move

    agent(tmp_path / "v", plan="return Push('ju')", step="return self.route.move + 'mp'")
    gf("param", "set", "/circle/planner", "planner", "mine")
    assert (plays(), gf.call("/circle/planner", "get_parameter", name="gain")) == ("jump", 7)
    for broken, cause in (({"top": "def"}, "SyntaxError"), ({"step": "1 / 0"}, "ZeroDivisionError")):
        agent(tmp_path / "v", **broken)
        with pytest.raises(UserError, match=f"{cause}.*mine plays on"):
            gf.call("/circle/planner", "set_parameter", name="planner", value="mine")
        gf.call(
            "/circle/planner", "set_parameter", name="gain", value=len(cause)
        )  # a new plan, by the old code
        assert plays() == "jump"


def test_a_plan_names_its_follower_so_an_offered_one_takes_no_other_planners_plans(tmp_path, world):
    (tmp_path / "idle.py").write_text(
        "from geofriends.nodes.agents.rrt.planner import Rrt\n"
        "class Still(Rrt.follower):\n    def step(self, state): return 'none'\n"
        "class Idle(Rrt):\n    name, follower = 'idle', Still\n"
    )
    graph, plans = graph_of(world, "rrt", f"{tmp_path}/idle.py:Idle"), []
    graph.listen(topics.PLAN.under("circle"), plans.append)
    for name, move in (("rrt", "roll_right"), ("idle", "none"), ("rrt", "roll_right")):
        assert (swap(graph, name), next_move(graph)) == (None, move)
    assert [plan.follower for plan in plans] == ["pid", "idle/pid", "pid"]


def test_a_benchmark_tells_copies_apart_and_gives_each_a_process_and_its_parameters(gf, tmp_path, world):
    plan = "import builtins, helpers\nassert vars(builtins).setdefault('warm', __file__) == __file__\n"
    plan += "return Push(helpers.MOVE if self.gain == 2 else 'none')"
    words = ["bench", world, "--runs", 2, "--jobs", 1, "--planner", "rrt", "planner.gain:=2"]
    for version, move in (("v1", "roll_right"), ("v2", "roll_left")):
        words += "--planner", agent(tmp_path / version, plan=plan, helpers=f"MOVE = {move!r}")
    rows = {(row["planner"], row["completed"], row.get("error")) for row in gf.json(*words, "--out", "out")}
    assert rows == {("rrt", True, None), ("v1/mine", True, None), ("v2/mine", False, None)}
    (tmp_path / "v1").rename(tmp_path / "v0")
    (tmp_path / "v2").rename(tmp_path / "v1")
    (tmp_path / "v0").rename(tmp_path / "v2")
    assert "other files" in gf.refusal(*words, "--out", "out")


def test_a_results_folder_counts_declared_data_and_installed_planners(gf, tmp_path, world, monkeypatch):
    site = tmp_path / "site"
    agent(site, fields="data_files = ('*.npy',)", top="import helpers", helpers="")
    (info := site / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[geofriends.planners]\nmine = agent:Mine\n")
    (site / "weights.npy").write_text("")
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    words = ["bench", world, "--runs", 1, "--planner", "mine", "--out", "out"]
    gf(*words)
    for name in ("weights.npy", "helpers.py"):
        (site / name).write_text("#")
        assert "other files" in gf.refusal(*words)
        (site / name).write_text("")
    assert "resuming" in gf(*words).stderr


def test_a_dask_worker_plays_each_edit_and_is_refused_with_other_libraries(gf, tmp_path, world):
    dask = sys.executable, "-m", "dask"
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    address = gf.start("scheduler", *quiet, "--port", 0, command=dask).read_until("Scheduler at").split()[-1]
    gf.start("worker", address, *quiet, "--nthreads", 1, "--no-nanny", command=dask)
    plan = "import helpers\nreturn Push(helpers.MOVE + open(__file__[:-8] + 'side').read())"
    spec = agent(tmp_path / "v", plan=plan, fields="data_files = ('side',)", helpers="MOVE = 'roll_'")
    words = ["bench", world, "--runs", 1, "--planner", spec, "--scheduler", address]
    for side in ("right", "left"):
        (tmp_path / "v/side").write_text(side)
        (row,) = gf.json(*words)
        assert (row["completed"], row.get("error")) == (side == "right", None)

    (info := tmp_path / "site/pymunk-0.1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: pymunk\nVersion: 0.1\n")
    done = gf(*words, status=1, env=os.environ | {"PYTHONPATH": str(info.parent)})
    assert "and this machine has 0.1" in done.stderr


def test_compiling_is_no_part_of_a_plans_time(gf, tmp_path, world):
    top = "import numba\n@numba.njit\ndef work(x):\n    return sorted([x, 1.0])[0]"
    plan = "import time\nstart = time.perf_counter()\nwork(2.0)\nprint('took', time.perf_counter() - start)\n"
    spec = agent(tmp_path / "v", top=top, plan=plan + "return Push('roll_right')")
    done = gf("bench", world, "--runs", 1, "--planner", spec, "--json")
    took = float(done.stderr.partition("took")[2].split()[0])
    assert json.loads(done.stdout)["plan_seconds"] < took / 2


def test_a_planner_may_use_a_pool_under_spawn(gf, tmp_path, world):
    top = "import multiprocessing\ndef work(_):\n    import helpers\n    return Push(helpers.MOVE)"
    plan = "with multiprocessing.get_context('spawn').Pool(1) as pool:\n    return pool.map(work, [0])[0]"
    spec = agent(tmp_path / "v", top=top, plan=plan, helpers="MOVE = 'roll_right'")
    assert gf.play("circle", "--world", world, "--planner", spec)["completed"]
    assert gf.json("bench", world, "--runs", 1, "--planner", spec)[0]["completed"]


def test_a_hung_planner_named_like_a_debugger_is_timed_out_with_its_pool(gf, tmp_path, world):
    plan = "with multiprocessing.Pool(2) as pool:\n    pool.map(time.sleep, [600])"
    agent(tmp_path / "v", top="import multiprocessing, time", plan=plan)
    file = (tmp_path / "v/agent.py").rename(tmp_path / "v/pdb_search.py")
    words = ["--world", world, "--planner", f"{file}:Mine", "planner.timeout:=1"]
    assert "mine hung" in gf("launch", "circle", *words, status=1).stderr


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=lambda number: number.name)
def test_what_a_planner_started_ends_with_it_and_it_can_start_again(gf, tmp_path, world, number):
    plan = "multiprocessing.get_context('fork').Process(target=time.sleep, args=[600]).start()\n"
    plan += "subprocess.Popen(['sleep', '600'], start_new_session=True)\nreturn Push('none')"
    spec = agent(tmp_path / "v", top="import multiprocessing, subprocess, time", plan=plan)
    gf.start(
        "launch",
        "circle",
        "--world",
        world,
        "--planner",
        spec,
        "--without",
        "planner",
        "simulator.paused:=on",
    )
    watcher = gf.watch(plans := topics.PLAN.under("circle"), lossy=True)
    for _ in range(2):
        node = gf.node("planner", "--planner", spec)
        watcher.until(plans)
        started = psutil.Process(node.pid).children()
        assert len(started) == 3  # with the reaper
        node.finish(number)
        assert all_ended(started)


def test_numpy_values_work_wherever_a_plug_in_returns_them(gf, tmp_path, world):
    step = "self.note(np.int64(3))\n"
    step += "self.insight = lambda: Insight({'on': np.True_}, {'at': np.ones(2)}, [dots])\n"
    top = "import numpy as np\ndots = Marker('d', 'dots', np.array([[1, 2]]), size=np.float32(2))"
    plan = "problem.markers.append(dots)\nreturn Push(np.str_('roll_right'))"
    spec = agent(tmp_path / "v", top=top, plan=plan, step=step + "return np.str_(self.route.move)")
    assert gf.play("circle", "--world", world, "--planner", spec, "--record", "run.mcap")["completed"]
    status = messages(tmp_path / "run.mcap", "/circle/status")[-1]
    assert (status["signals"], status["detail"], status["notes"]) == ({"on": 1}, {"at": [1, 1]}, ["3"])


def test_a_fault_in_a_followers_insight_does_not_change_a_watched_run(tmp_path, world):
    spec = agent(tmp_path / "v", step="self.insight = lambda: 1 / 0\nreturn self.route.move")
    graph, statuses = local_graph(world, 1, {"circle": spec}), []
    graph.listen(topics.STATUS.under("circle"), statuses.append)
    assert play(graph).completed
    assert "ZeroDivisionError" in statuses[-1].detail["insight failed"]


GENERATED = """
import importlib, os, sys, tempfile
def generate(folder):
    os.makedirs(folder, exist_ok=True)
    open(f"{folder}/_made.py", "w").write(f"PROCESS = {os.getpid()}")
    sys.path.append(folder)
    importlib.invalidate_caches()
    importlib.import_module("_made")
"""


@pytest.mark.parametrize(
    "code",
    [
        {"top": GENERATED + "generate(tempfile.mkdtemp())"},
        {"top": GENERATED, "plan": "generate(os.path.expanduser('~/.cache/x'))\nreturn Push('roll_right')"},
    ],
    ids=["temporary", "cached"],
)
def test_a_module_that_a_library_generates_is_not_the_planners(gf, tmp_path, world, monkeypatch, code):
    for name in ("HOME", "TMPDIR"):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(name, str(tmp_path / name))
    words = [
        "bench",
        world,
        "--planner",
        agent(tmp_path / "v", **code),
        "--jobs",
        1,
        "--out",
        "out",
        "--runs",
    ]
    gf(*words, 1)
    assert "resuming: 1 of 2" in gf(*words, 2).stderr


def test_two_policies_in_one_file_each_have_their_own_data(gf, tmp_path, world):
    policy = "class {0}:\n    data_files = ('{0}.txt',)\n    def act(self, observation):\n        return 2\n"
    (tmp_path / "two.py").write_text(policy.format("A") + policy.format("B"))
    for name in "AB":
        (tmp_path / f"{name}.txt").write_text(name)
    words = ["bench", world, "--planner", "two.py:A", "--planner", "two.py:B", "--runs", 1, "--out", "out"]
    assert [row["completed"] for row in gf.json(*words)] == [True, True]
    (tmp_path / "B.txt").write_text("trained again")
    assert "other files" in gf.refusal(*words)


def test_a_plan_that_is_kept_for_the_next_seed_costs_what_it_first_did(gf, tmp_path, world):
    top = "import functools, time\nslow = functools.cache(lambda: time.sleep(0.05) or Push('roll_right'))"
    kept = agent(tmp_path / "kept", top=top, plan="return slow()")
    anew = agent(tmp_path / "anew", top=top, plan="slow()\nreturn Push('roll_right')")
    for spec, costs in ((kept, 1), (anew, 2)):
        rows = gf.json("bench", world, "--planner", spec, "--runs", 2, "--jobs", 1)
        assert len({row["plan_seconds"] for row in rows}) == costs


SAMPLER = """
import random
import numpy as np
np.random.seed(0)
shared = random.Random()
class Sampler:
    def reset(self, seed):
        shared.seed(seed)
        random.seed(seed)
    def act(self, observation):
        return 1 if shared.random() + random.random() + np.random.rand() < 1 else 2
"""


def test_a_pair_that_uses_global_generators_plays_in_a_benchmark_as_in_a_launch(gf, tmp_path):
    (tmp_path / "sampler.py").write_text(SAMPLER)
    world = write_world(tmp_path / "w.xml", circle=(400, 720), rectangle=(150, 710))
    rows = gf.json("bench", world, "--planner", "sampler.py:Sampler", "--runs", 3, "--jobs", 1)
    launched = gf.play("both", "--world", world, "--planner", "sampler.py:Sampler", "--seed", 2)
    assert launched["completed"]
    assert rows[2]["frames"] == launched["frames"] != rows[1]["frames"]


def test_a_library_in_a_folder_of_pips_is_not_the_planners(gf, tmp_path, world, monkeypatch):
    (tmp_path / "target/late-1.0.dist-info").mkdir(parents=True)
    (tmp_path / "target/late-1.0.dist-info/METADATA").write_text("Name: late\nVersion: 1.0\n")
    (tmp_path / "target/late-1.0.dist-info/RECORD").write_text("late.py,,\n")
    (tmp_path / "target/late.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "target"))
    spec = agent(tmp_path / "v", plan="__import__('la' + 'te')\nreturn Push('roll_right')")
    assert gf.json("bench", world, "--planner", spec, "--runs", 1, "--out", "out")[0]["completed"]


@pytest.mark.parametrize("folder", ["HOME/.mine", "TMPDIR/mine"])
def test_a_module_that_the_planner_names_is_its_own_wherever_it_lies(
    gf, tmp_path, world, monkeypatch, folder
):
    (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv(name := folder.partition("/")[0], str(tmp_path / name))
    (common := tmp_path / folder / "common.py").write_text("MOVE = 'roll_right'")
    top = f"import sys\nsys.path.insert(0, {str(common.parent)!r})\nimport common"
    spec = agent(tmp_path / "v", top=top, plan="return Push(common.MOVE)")
    words = ["bench", world, "--planner", spec, "--out", "out", "--jobs", 1, "--runs"]
    gf(*words, 1)
    common.write_text("MOVE = 'roll_left'")
    assert "other files" in gf.refusal(*words, 2)


def test_a_generator_that_is_imported_late_is_seeded_too(gf, tmp_path, world):
    plan = (
        "import numpy.random\nopen('draws', 'a').write(f'{numpy.random.rand()} ')\nreturn Push('roll_right')"
    )
    words = ["bench", world, "--planner", agent(tmp_path / "v", plan=plan), "--jobs", 1]
    gf(*words, "--runs", 2)
    gf(*words, "--runs", 1, "--seed", 1)
    first, second, again = (tmp_path / "draws").read_text().split()
    assert first != second == again
