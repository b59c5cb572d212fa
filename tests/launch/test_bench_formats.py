"""Folders that released versions wrote. They are in results/, less their charts and logs."""

import csv
import json
import shutil

import pytest

from geofriends.launch.bench.folder import Folder
from geofriends.launch.bench.jobs import make_jobs
from geofriends.launch.bench.rows import Scoring
from geofriends.launch.bench.store import Store
from geofriends.msgs.errors import UserError

from support import ROOT

RESULTS = ROOT / "tests/launch/results"
WORLD, PLANNERS = str(RESULTS / "short.xml"), ["rrt", f"{RESULTS}/nearest.py:Nearest"]


@pytest.fixture(params=[1, 2])
def version(request, tmp_path):
    shutil.copytree(RESULTS / f"format_{request.param}", tmp_path / "old")
    return request.param


def cells(folder):
    return list(csv.reader((folder / "runs.csv").read_text().splitlines()))


def jobs(world=WORLD, planners=PLANNERS, kp="5"):
    return make_jobs([world], [], planners, [0, 1], {"controller.kp": kp})


def test_an_old_folder_is_resumed_whole_and_its_runs_are_not_pooled_with_new_ones(gf, tmp_path, version):
    old, before = tmp_path / "old", cells(tmp_path / "old")
    (old / "failed").mkdir()
    (log := old / "failed/short-2-rrt-seed0.mcap").touch()
    words = [word for planner in PLANNERS for word in ("--planner", planner)]
    done = gf("bench", WORLD, *words, "controller.kp:=5", "--runs", 3, "--out", "old")
    assert "resuming: 8 of 12" in done.stderr
    after = cells(old)
    assert [row[: len(before[0])] for row in after[:9]] == before
    assert len(after) == 13
    settings = json.loads((old / "settings.json").read_text())
    assert (settings["format_version"], settings["earlier"]["format_version"]) == (3, version)

    found = gf.json("report", "old")
    totals = {e["player"]: e["runs"] for e in found if e["kind"] == "result" and e["level"] == "total"}
    assert totals == {"nearest": 2, f"nearest (format {version})": 4, "rrt": 2, f"rrt (format {version})": 4}
    worst = next(e for e in found if e["kind"] == "worst" and e["player"] == f"rrt (format {version})")
    assert (tmp_path / worst["log"], list(worst["parameters"].values())) == (log, [5])


def test_an_old_folder_is_unchanged_until_it_gets_a_row_and_keeps_the_users_columns(tmp_path, version):
    old = tmp_path / "old"
    text = (old / "runs.csv").read_text().replace("\n", ",Variant\n").replace(",", ";")
    (old / "runs.csv").write_text(text)
    settings = (old / "settings.json").read_bytes()
    store = Store(old, played := jobs(), Scoring(200, 100))
    assert ((old / "runs.csv").read_text(), (old / "settings.json").read_bytes()) == (text, settings)
    assert [(row.variant, row.game) for row in store.rows.values()] == [("", "simulator")] * 8
    played[0].lost.seed = 9
    store.add(played[0].lost, b"")
    store.close()
    assert ";own Variant;" in (old / "runs.csv").read_text()
    assert Folder.read(old).rows == store.rows
    (old / "settings.json").write_bytes(settings)  # as a power cut between the two files leaves it
    assert Folder.read(old).rows == store.rows


def test_an_old_folder_of_another_experiment_is_refused(tmp_path, version):
    (tmp_path / "short.xml").write_text((RESULTS / "short.xml").read_text().replace("500", "600"))
    for cause, other in (
        ("parameters", jobs(kp="6")),
        ("planners", jobs(planners=["rrt"])),
        ("files", jobs(world=str(tmp_path / "short.xml"))),
    ):
        shutil.copytree(tmp_path / "old", tmp_path / cause)
        with pytest.raises(UserError, match=f"with other {cause}"):
            Store(tmp_path / cause, other, Scoring(200, 100))


def test_format_1_named_two_agents_with_one_planner_by_one_name(tmp_path):
    old = shutil.copytree(RESULTS / "format_1", tmp_path / "old")
    (old / "runs.csv").write_text((old / "runs.csv").read_text().replace("circle", "both"))
    (old / "failed").mkdir()
    (old / "failed/short-2-rrt-seed1.mcap").touch()
    folder = Folder.read(old)
    assert folder.log_of(folder.rows["short", 2, "rrt+rrt", "", 1])


def test_a_row_that_is_cut_anywhere_is_left_out(tmp_path):
    played = make_jobs(
        [WORLD], [1], ["rrt"], [0, 1], {}, None, {"controller.kp": ["10"], "planner.step": ["9"]}
    )
    store = Store(tmp_path, played, Scoring(200, 100))
    for job in played:
        store.add(job.lost, b"")
    store.close()
    whole = (path := tmp_path / "runs.csv").read_bytes()
    for length in range(len(whole) - len(whole.splitlines()[-1]), len(whole) - 2):
        path.write_bytes(whole[:length])
        assert len(Folder.read(tmp_path).rows) == 1


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "settings.json").write_text('{"format_version": 4}')
    with pytest.raises(UserError, match="has format 4"):
        Folder.read(tmp_path)
