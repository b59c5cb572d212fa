"""`gf bench --sweep` and `--follower`."""

import csv
import shlex
import shutil
import sys

import pytest

from geofriends.launch.bench.jobs import make_jobs
from geofriends.launch.bench.variants import name_followers, read_sweeps, unmoved
from geofriends.launch.graph.params_file import ParameterFiles
from geofriends.msgs.errors import UserError

from support import EXAMPLES, FAULTY, ROOT

SHORT = ROOT / "tests/launch/results/short.xml"
NEAREST = f"{EXAMPLES}/nearest.py:Nearest"
BANG = f"{EXAMPLES}/bang_bang.py:BangBang"


def players(*sweeps, planners=("rrt",), overrides=None, followers=(), seeds=(0,)):
    jobs = make_jobs(["circle"], [1], planners, seeds, overrides or {}, None, read_sweeps(sweeps), followers)
    return [job.lost.player for job in jobs]


def test_values_hold_commas_inside_brackets_and_quotes():
    text = """[1, [2,3]], {a: 1, b: "],"},'x,''y',"p,\\"q", it's,5"""
    values = ["[1, [2,3]]", '{a: 1, b: "],"}', "'x,''y'", '"p,\\"q"', "it's", "5"]
    assert read_sweeps([f"planner.a:={text}"]) == {"planner.a": values}


def test_each_planner_plays_each_combination_of_the_parameters_that_it_has_once():
    sweeps = "planner.reach:=100,200", "simulator.noise:=0,2"
    assert players(*sweeps, planners=["rrt", NEAREST]) == [
        "rrt simulator.noise:=0",
        "rrt simulator.noise:=2",
        "nearest planner.reach:=100 simulator.noise:=0",
        "nearest planner.reach:=100 simulator.noise:=2",
        "nearest planner.reach:=200 simulator.noise:=0",
        "nearest planner.reach:=200 simulator.noise:=2",
    ]


def test_a_planner_with_its_own_follower_is_not_swept_over_the_bundled_ones_gains():
    found = players("controller.kp:=1,2", planners=["rrt", f"{FAULTY}:Rolls"])
    assert found == ["rrt controller.kp:=1", "rrt controller.kp:=2", "rolls"]


def test_variants_that_change_nothing_are_noticed():
    rows = [
        job.lost
        for job in make_jobs(["circle"], [1], [NEAREST], [0], {}, None, read_sweeps(["controller.kp:=1,2"]))
    ]
    assert unmoved(rows) == ["nearest"]
    rows[0].frames = 9
    assert not unmoved(rows)


def test_a_follower_is_a_variant_of_the_planners_whose_plans_it_plays():
    found = players("controller.kp:=1,2", planners=["rrt", "racer"], followers=["default", BANG])
    assert found == ["rrt controller.kp:=1", "rrt controller.kp:=2", "rrt follower=BangBang", "racer"]
    assert players(planners=["racer", "rrt"], followers=[BANG]) == ["racer", "rrt follower=BangBang"]


def test_a_parameter_file_reaches_each_follower_and_a_sweep_overrides_it(tmp_path):
    (path := tmp_path / "p.yaml").write_text(
        "controller:\n  ros__parameters: {pid: {kp: 3, kd: 0.123}, bang: {lookahead: 2}}\n"
        "simulator:\n  ros__parameters: {seed: 7, level: 2}\n"
    )
    sweeps, files = read_sweeps(["controller.kp:=9"]), ParameterFiles([str(path)])
    jobs = make_jobs(["circle"], [1], [], [0], {}, None, sweeps, ["default", BANG], files)
    assert [job.lost.parameters for job in jobs] == [
        {"circle/controller.pid.kd": 0.123, "circle/controller.pid.kp": 9},
        {"circle/controller.bang.lookahead": 2},
    ]


def test_two_copies_of_a_follower_are_named_apart(tmp_path):
    for name in ("v1", "v2"):
        (tmp_path / name).mkdir()
        shutil.copy(EXAMPLES / "bang_bang.py", tmp_path / name / "own.py")
    names = name_followers([f"{tmp_path}/{name}/own.py:BangBang" for name in ("v1", "v2")])
    assert list(names) == ["v1/own.py:BangBang", "v2/own.py:BangBang"]


@pytest.mark.parametrize(
    ("sweeps", "options", "cause"),
    [
        (["controller.kp"], {}, "expected --sweep"),
        (["controller.kp:="], {}, "lacks a value"),
        (["controller.kp:=1,,2"], {}, "lacks a value"),
        (["controller.kp:=[1,2"], {}, "brackets"),
        (["controller.kp:='1,2"], {}, "quote"),
        (["controller.kp:=1,5,1"], {}, "the value 1 twice"),
        (["simulator.noise:=0,1", "controller.kp:=5,1,5.0"], {}, "controller.kp has the value 5 twice"),
        (["controller.kp:=1,-1"], {}, "kp cannot be -1"),
        (["controller.pk:=1,2"], {}, "no parameter named 'pk'"),
        (["simulator.seed:=1,2"], {}, "chosen by the command"),
        (["controller.kp:=1", "controller.kp:=2"], {}, "swept twice"),
        (["controller.kp:=1", "circle/controller.pid.kp:=2"], {}, "sets it too"),
        (["controller.kp:=1,2"], {"overrides": {"controller.kp": "3"}}, "both swept and set"),
        (["controller.kp:=1,2"], {"overrides": {"circle/controller.pid.kp": "3"}}, "both swept and set"),
        ([f"planner.p{i}:=1,2,3,4,5,6,7,8,9,10" for i in range(9)], {}, "1,000,000,000 combinations"),
        (["controller.kp:=1,2"], {"seeds": range(10**6)}, "2,000,000 runs"),
        ([], {"followers": [BANG], "planners": ["racer"]}, "racer makes none"),
        ([], {"followers": [BANG, BANG]}, "given twice"),
        ([], {"followers": ["pid"]}, "or the word default"),
    ],
)
def test_a_bad_variant_is_refused(sweeps, options, cause):
    with pytest.raises(UserError, match=cause):
        players(*sweeps, **options)


def test_a_sweep_that_gains_a_value_plays_only_that_and_its_runs_can_be_replayed(gf, tmp_path):
    words = ["bench", SHORT, "--planner", NEAREST, "--runs", 1, "simulator.noise:=2", "--out", "out"]
    first = gf.json(*words, "--sweep", "controller.kp:=0,5")
    second = gf.json(*words, "--sweep", "controller.pid.kp:=5.0,2")
    assert all(row in second for row in first if row["variant"] == "controller.kp:=5")
    rows = list(csv.DictReader((tmp_path / "out/runs.csv").read_text().splitlines()))
    labels = ["controller.kp:=0", "controller.kp:=5", "controller.pid.kp:=2"]
    assert sorted(row["variant"] for row in rows) == sorted(labels * 2)
    assert second[-1]["parameters"] == {"simulator.noise": 2, "circle/controller.pid.kp": 2}
    assert len(list((tmp_path / "out/failed").iterdir())) == sum(row["completed"] == "False" for row in rows)

    worst = [each for each in gf.json("report", "out") if each["kind"] == "worst"]
    assert all((tmp_path / each["log"]).is_file() for each in worst if not each["completed"])
    assert not worst[-1]["log"]
    assert gf.play(*shlex.split(worst[-1]["command"])[2:])["frames"] == worst[-1]["frames"]


def test_a_follower_travels_to_dask_and_an_edit_to_it_ends_the_folder(gf, tmp_path):
    own = tmp_path / "own.py"
    own.write_text((EXAMPLES / "bang_bang.py").read_text())
    words = ["bench", SHORT, "--level", 1, "--planner", NEAREST, "--runs", 1, "--out", "out"]
    words += "--follower", "default", "--follower", "own.py:BangBang"
    dask = sys.executable, "-m", "dask"
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    scheduler = gf.start("scheduler", *quiet, "--port", 0, command=dask)
    address = scheduler.read_until("Scheduler at").split()[-1]
    bench = gf.start(*words, "--scheduler", address)
    bench.read_until("waiting for a Dask worker")
    own.rename(tmp_path / "away")  # the worker must get it from the benchmark
    gf.start("worker", address, *quiet, "--nthreads", 1, "--no-nanny", command=dask)
    assert "nearest follower=BangBang" in bench.finish()
    rows = csv.DictReader((tmp_path / "out/runs.csv").read_text().splitlines())
    frames = {row["variant"]: row["frames"] for row in rows}
    assert frames[""] != frames["follower=BangBang"]
    own.write_text((tmp_path / "away").read_text() + "\n# edited")
    assert "other files" in gf.refusal(*words)
