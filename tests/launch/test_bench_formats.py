"""Results folders. Those that released versions wrote are in results/, less their charts and logs."""

import contextlib
import csv
import json
import shutil
from collections import Counter

import pytest

from geofriends.launch.bench import sources
from geofriends.launch.bench.folder import Folder
from geofriends.launch.bench.jobs import make_jobs
from geofriends.launch.bench.rows import Scoring, key_of
from geofriends.launch.bench.store import Store
from geofriends.launch.report.players import open_folders, side_by_side
from geofriends.msgs.errors import UserError

from support import FAULTY, ROOT

RESULTS = ROOT / "tests/launch/results"
WORLD, PLANNERS = str(RESULTS / "short.xml"), ["rrt", f"{RESULTS}/nearest.py:Nearest"]


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(RESULTS / "format_1", tmp_path / "old")


def cells(folder):
    return list(csv.reader((folder / "runs.csv").read_text().splitlines()))


def keep(folder, played):
    """Stores the runs that the folder lacks as lost ones, and counts them."""
    with contextlib.closing(Store(folder, played, Scoring(200, 100))) as store:
        missing = [job.lost for job in played if key_of(job.lost) not in store.rows]
        for row in missing:
            store.add(row, row.title.encode())
    return len(missing)


def jobs(world=WORLD, planners=PLANNERS, kp="5", seeds=(0, 1), sweeps=None):
    return make_jobs([world], [], planners, seeds, {"controller.kp": kp}, None, sweeps)


def runs_by_player(folder):
    return Counter(run.player for run in side_by_side(open_folders([folder])))


def test_an_old_folder_is_resumed_whole_and_its_runs_are_not_pooled_with_new_ones(gf, tmp_path, old):
    before = cells(old)
    (old / "failed").mkdir()
    (log := old / "failed/short-2-rrt-seed0.mcap").touch()
    words = [word for planner in PLANNERS for word in ("--planner", planner)]
    done = gf("bench", WORLD, *words, "controller.kp:=5", "--runs", 3, "--out", "old")
    assert "resuming: 8 of 12" in done.stderr
    after = cells(old)
    assert [row[: len(before[0])] for row in after[:9]] == before
    assert len(after) == 13
    settings = json.loads((old / "settings.json").read_text())
    assert (settings["format_version"], settings["earlier"]["format_version"]) == (4, 1)

    found = gf.json("report", "old")
    totals = {e["player"]: e["runs"] for e in found if e["kind"] == "result" and e["level"] == "total"}
    assert totals == {"nearest": 2, "nearest (format 1)": 4, "rrt": 2, "rrt (format 1)": 4}
    worst = next(e for e in found if e["kind"] == "worst" and e["player"] == "rrt (format 1)")
    assert (tmp_path / worst["log"], list(worst["parameters"].values())) == (log, [5])


def test_an_old_folder_is_unchanged_until_it_gets_a_row_and_keeps_the_users_columns(old):
    text = "sep=;\n" + (old / "runs.csv").read_text().replace("\n", ",Variant\n").replace(",", ";")
    (old / "runs.csv").write_text(text)
    settings = (old / "settings.json").read_bytes()
    store = Store(old, played := jobs(), Scoring(200, 100))
    assert ((old / "runs.csv").read_text(), (old / "settings.json").read_bytes()) == (text, settings)
    assert [(row.variant, row.game) for row in store.rows.values()] == [("", "simulator")] * 8
    played[0].lost.seed = 9
    store.add(played[0].lost, b"")
    store.close()
    assert (old / "runs.csv").read_text().startswith("sep=;\nworld;")
    assert ";own Variant;" in (old / "runs.csv").read_text()
    assert Folder.read(old).rows == store.rows


@pytest.mark.parametrize("name", ["format_1", "format_1_and_3"])
def test_a_power_cut_between_the_two_files_of_an_upgrade_loses_nothing(tmp_path, monkeypatch, name):
    old = shutil.copytree(RESULTS / name, tmp_path / "old")
    before, played = Folder.read(old).rows, jobs(seeds=[7])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Store, "_write_settings", lambda _: 1 / 0)
        keep(old, played)
    assert Folder.read(old).rows == before
    assert keep(old, played) == 4
    assert Folder.read(old).rows == before | {key_of(job.lost): job.lost for job in played}


@pytest.mark.parametrize("name", ["format_1", "format_3", "format_1_and_3"])
def test_an_old_folder_of_another_experiment_is_refused(tmp_path, name):
    (tmp_path / "short.xml").write_text((RESULTS / "short.xml").read_text().replace("500", "600"))
    (tmp_path / "nearest.py").write_text((RESULTS / "nearest.py").read_text() + "# edited")
    for index, (cause, other) in enumerate(
        (
            ("parameters", jobs(kp="6")),
            ("planners", jobs(planners=["rrt"])),
            ("files", jobs(world=str(tmp_path / "short.xml"))),
            ("files", jobs(planners=["rrt", f"{tmp_path}/nearest.py:Nearest"])),
        )
    ):
        with pytest.raises(UserError, match=f"with other {cause}"):
            keep(shutil.copytree(RESULTS / name, tmp_path / str(index)), other)


@pytest.mark.parametrize("name", ["format_1", "format_3", "format_1_and_3"])
def test_an_old_folder_takes_an_added_world(tmp_path, name):
    old, other = shutil.copytree(RESULTS / name, tmp_path / "old"), shutil.copy(WORLD, tmp_path / "other.xml")
    before = Folder.read(old).rows
    assert keep(old, jobs(str(other))) == 8
    assert before.items() < Folder.read(old).rows.items()
    assert Folder.read(old).settings.level_file("short") == "25e0085161053f60"


def test_format_1_named_two_agents_with_one_planner_by_one_name(old):
    (old / "runs.csv").write_text((old / "runs.csv").read_text().replace("circle", "both"))
    (old / "failed").mkdir()
    (old / "failed/short-2-rrt-seed1.mcap").touch()
    folder = Folder.read(old)
    assert folder.log_of(folder.rows["short", 2, "rrt+rrt", "", 1])


def test_format_3_opens_whole_and_is_resumed_with_its_runs_kept_apart(tmp_path):
    old = shutil.copytree(RESULTS / "format_3", tmp_path / "old")
    (old / "failed").mkdir()
    (log := old / "failed/short-2-rrt-simulator.noise_2-1597591c-seed1.mcap").touch()
    folder = Folder.read(old)
    assert [len(folder.rows), sum(row.frames for row in folder.rows.values())] == [16, 2378]
    assert folder.log_of(folder.rows["short", 2, "rrt", "simulator.noise:=2", 1]) == log

    before = cells(old)
    assert keep(old, jobs(seeds=[0, 1, 2], sweeps={"simulator.noise": ["1"]})) == 4
    assert [row[:-1] for row in cells(old)[:17]] == before
    assert Folder.read(old).log_of(folder.rows["short", 2, "rrt", "simulator.noise:=2", 1]) == log
    assert {player: runs for player, runs in runs_by_player(old).items() if "rrt" in player} == {
        "rrt simulator.noise:=1": 2,
        "rrt simulator.noise:=1 (ga77cec81)": 4,
        "rrt simulator.noise:=2 (ga77cec81)": 4,
    }


def test_each_build_is_a_player_of_its_own_however_many_follow(tmp_path, monkeypatch):
    old = shutil.copytree(RESULTS / "format_1_and_3", tmp_path / "old")
    builds = []
    for last, (code, numpy) in enumerate([("a", "2"), ("b", "2"), ("b", "3"), ("a", "2")], 3):
        monkeypatch.setattr(sources, "_code_digest", lambda code=code: code)
        monkeypatch.setattr(sources, "_versions", lambda numpy=numpy: {"numpy": numpy, "msgspec": "9"})
        played = jobs(seeds=range(last + 1))
        assert keep(old, played) == 4
        builds.append(played[0].lost.build)
    assert {player: runs for player, runs in runs_by_player(old).items() if "rrt" in player} == {
        "rrt (format 1)": 4,
        "rrt (ga77cec81)": 2,
        f"rrt ({builds[1]})": 2,
        f"rrt ({builds[2]})": 2,
        "rrt": 4,
    }
    (old / "runs.csv").write_text((old / "runs.csv").read_text().replace(builds[1], ""))
    with pytest.raises(UserError, match="line 18: its build is not"):
        Folder.read(old)


def test_a_world_may_be_added_whichever_levels_it_has(tmp_path):
    other, both = str(shutil.copy(WORLD, tmp_path / "other.xml")), ([1], ["rrt"], [0], {})
    counts = [keep(tmp_path / "r", make_jobs(worlds, *both)) for worlds in ([WORLD], [WORLD, other], [other])]
    assert counts == [1, 1, 0]


def test_an_added_level_may_bring_another_character_or_world_and_nothing_else_may_change(tmp_path):
    ball, square = '<BallStartingPosition X="200" Y="720"/>', '<SquareStartingPosition X="600" Y="710"/>'
    rest = '<Collectibles><Collectible X="400" Y="720"/></Collectibles><TimeLimit value="5"/>'
    levels = [f"<Level{n}>{who}{rest}</Level{n}>" for n, who in enumerate((ball, square, ball + square), 1)]
    worlds = [tmp_path / "w.xml", tmp_path / "late.xml"]
    worlds[0].write_text(f"<Levels>{''.join(levels)}</Levels>")
    worlds[1].write_text(f"<Levels>{levels[2]}</Levels>")

    def added(out, *levels, planners=PLANNERS, **changed):
        played = make_jobs(list(map(str, worlds)), levels, planners, [0], {"controller.kp": "5"} | changed)
        return keep(out, played)

    out = tmp_path / "out"
    assert [added(out, 1), added(out, 1, 2), added(out, 3), added(out, 1), added(out)] == [2, 2, 4, 0, 0]
    assert added(tmp_path / "first", 1) == 2
    for index, (cause, source, level, changes) in enumerate(
        (
            ("parameters", "first", 2, {"simulator.noise": "2"}),
            ("parameters", "out", 2, {"controller.kp": "6"}),
            ("parameters", "out", 3, {"controller.kd": "6"}),
            ("planners", "out", 3, {"planners": ["rrt"]}),
            ("planners", "first", 1, {"planners": [*PLANNERS, f"{FAULTY}:Rolls"]}),
        )
    ):
        with pytest.raises(UserError, match=f"with other {cause};"):
            added(shutil.copytree(tmp_path / source, tmp_path / str(index)), level, **changes)
    worlds[1].write_text(f"<Levels>{levels[2].replace('400', '300')}</Levels>")
    with pytest.raises(UserError, match="with other files;"):
        added(out)


def test_worlds_with_awkward_names_keep_their_own_logs_and_are_not_played_again(tmp_path):
    names = ["a b", "a_b", "A_B", "w", "w ", " w", " ", "=w", "x\ny", "界" * 80 + "1", "界" * 80 + "2"]
    worlds = []
    for index, name in enumerate(names):
        (tmp_path / str(index)).mkdir()
        worlds.append(str(shutil.copy(WORLD, tmp_path / str(index) / f"{name}.xml")))
    played = make_jobs(worlds, [2], ["rrt"], [0], {}, None, {"controller.kp": ["1e1", "2"]})
    assert [keep(tmp_path / "out", played), keep(tmp_path / "out", played)] == [len(played), 0]
    folder = Folder.read(tmp_path / "out")
    assert all(folder.log_of(job.lost).read_text("utf-8") == job.lost.title for job in played)
    assert len({path.name.casefold() for path in (tmp_path / "out/failed").iterdir()}) == len(played)


def test_a_row_that_is_cut_anywhere_is_left_out(tmp_path):
    played = make_jobs(
        [WORLD], [1], ["rrt"], [0, 1], {}, None, {"controller.kp": ["10"], "planner.step": ["9"]}
    )
    store = Store(tmp_path, played, Scoring(200, 100))
    for job in played:
        store.add(job.lost, b"")
    store.close()
    whole = (path := tmp_path / "runs.csv").read_bytes()
    for length in range(len(whole) - len(whole.splitlines()[-1]), len(whole) - 1):
        path.write_bytes(whole[:length])
        assert len(Folder.read(tmp_path).rows) == 1


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "settings.json").write_text('{"format_version": 5}')
    with pytest.raises(UserError, match="has format 5"):
        Folder.read(tmp_path)
