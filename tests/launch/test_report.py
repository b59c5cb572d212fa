"""`gf report`, on folders that are written here without playing."""

import csv
import json
import random
import re
import sys

import msgspec
import pytest
from scipy import stats as reference

from geofriends.launch.bench import stats
from geofriends.launch.bench.folder import COLUMNS, Settings, as_cell
from geofriends.launch.bench.rows import Row, Scoring
from geofriends.launch.cli.report import Format, report
from geofriends.msgs.errors import UserError

from support import ROOT

LIMIT = 20.0


def folder(
    path, seconds, planner="rrt", variant="", game="simulator", file="0" * 16, bonus=200, numpy="2", **fields
):
    """`seconds` has a list for each level, in which None is a failure."""
    path.mkdir(parents=True)
    settings = Settings(
        worlds=["w"],
        planners=[planner],
        files=[f"w.xml {file}"],
        parameters={},
        score=Scoring(bonus, 100),
        code="",
        versions={"numpy": numpy},
    )
    (path / "settings.json").write_bytes(msgspec.json.encode(settings))
    with (path / "runs.csv").open("w") as stream:
        (writer := csv.writer(stream)).writerow(COLUMNS[3])
        for level, own in enumerate(seconds, 1):
            for seed, each in enumerate(own):
                won, score = bool(each), round(100 + bonus * (1 - each / LIMIT)) if each else 0
                outcome = won, int(won), 1, each or 3.0, LIMIT, 1, score, 0.1, 0.1, game
                row = Row("w", level, "circle", planner, seed, *outcome, variant=variant)
                writer.writerow(map(as_cell, msgspec.structs.astuple(msgspec.structs.replace(row, **fields))))
    return path


@pytest.fixture
def said(capsys):
    def run(*paths, **options):
        report(list(paths), **options)
        return capsys.readouterr().out

    return run


@pytest.fixture
def found(said):
    def run(kind, *paths, **options):
        records = map(json.loads, said(*paths, json=True, **options).splitlines())
        return [each for each in records if each["kind"] == kind]

    return run


def test_intervals_have_their_textbook_values():
    assert stats.wilson(8, 10) == pytest.approx((0.490, 0.943), abs=0.001)
    assert stats.estimate([1, 2, 3, 4, 5]).interval == pytest.approx((1.037, 4.963), abs=0.001)


def test_differences_are_paired_by_level_and_seed_as_scipys_tests_have_them(tmp_path, found):
    old, new = [[5, 7, 9, None], [12, 15, 11]], [[4, 6.5, 7, 10], [12.5, 13, 10, 1]]
    paths = folder(tmp_path / "new", new), folder(tmp_path / "old", old)
    first, second, total, mean = found("difference", *paths, baseline="old")
    assert (first["player"], first["baseline"]) == ("new/rrt", "old/rrt")
    assert (first["gained"], second["pairs"], total["pairs"]) == (1, 3, 7)
    ones, twos = [-1, -0.5, -2, -10], [0.5, -2, -1]
    for ours, theirs in (
        (first, reference.ttest_rel(new[0], [5, 7, 9, LIMIT])),
        (total, reference.ttest_ind(ones, [-each for each in twos], equal_var=False)),
        (mean, reference.ttest_1samp([sum(ones) / 4, sum(twos) / 3], 0)),
    ):
        assert ours["seconds"]["p"] == pytest.approx(theirs.pvalue)
        assert ours["seconds"]["interval"] == pytest.approx(tuple(theirs.confidence_interval()))
    assert "7 of the 8 runs of new/rrt" in found("note", *paths, baseline="old")[0]["text"]


@pytest.mark.parametrize(
    ("strata", "p"),
    [
        ([[1.0]], None),
        ([[1.0, 2.0], [3.0]], None),
        ([[0.0] * 5], 1),
        ([[9.11 - 9.10, 9.12 - 9.11, 0.01, 1.01 - 1]], 0.125),
        ([[1.0] * 9, [-9.0] * 2], None),
    ],
)
def test_a_difference_with_no_spread_gets_no_interval_and_no_t_test(strata, p):
    found = stats.difference(strata, [LIMIT] * len(strata))
    assert (found.interval, found.p) == (None, p)


def test_no_interval_runs_past_what_is_possible(tmp_path, found):
    paths = folder(tmp_path / "a", [[1, None]] * 2), folder(tmp_path / "b", [[None, 1]] * 2)
    for line in found("result", *paths):
        levels = line["levels"]
        ends = [line[name]["interval"] for name in ("diamonds", "seconds", "score")]
        assert ends == [[0, levels], [0, LIMIT * levels], [0, 300 * levels]]
    ends = [each["seconds"]["interval"] for each in found("difference", *paths)]
    assert ends == [[-20, 20], [-20, 20], [-40, 40], None]


@pytest.mark.parametrize(
    ("other", "note", "compared"),
    [
        ({"file": "1" * 16}, "level files named w differ", []),
        ({"time_limit": 30.0}, "0 of the 2 runs", []),
        ({"seed": 7}, "0 of the 1 runs", []),
        ({"bonus": 1000}, "b has bonus 1000", [("simulator", False)] * 2),
        ({"numpy": "3"}, "numpy (2 and 3)", [("simulator", True)] * 2),
        ({"game": "official"}, "between the games", [("official", True)] * 2),
    ],
)
def test_what_else_differs_between_folders_is_said(tmp_path, found, other, note, compared):
    paths = folder(tmp_path / "a", [[5, 6]]), folder(tmp_path / "b", [[4, 6]], **other)
    assert note in found("note", *paths)[0]["text"]
    assert [(each["game"], bool(each["score"])) for each in found("difference", *paths)] == compared


def test_labels_are_short_and_a_wrong_baseline_gets_the_nearest(tmp_path, found):
    paths = [folder(tmp_path / name, [[5]]) for name in ("before/out", "after/out", "third")]
    paths.append(folder(tmp_path / "fourth", [[5]], "mine", "planner.a:=1"))
    players = ["before/out/rrt", "after/out/rrt", "third/rrt", "mine planner.a:=1"]
    assert [line["player"] for line in found("result", *paths)][:4] == players
    for name, player in zip(("before/out/rrt", "after/out", "third/", "planner.a:=1"), players, strict=True):
        assert found("difference", *paths, baseline=name)[0]["baseline"] == player
    for name, cause in (("thrid/rrt", "did you mean 'third/rrt'"), ("rrt", "could be 'before/out/rrt' or")):
        with pytest.raises(UserError, match=cause):
            report(paths, baseline=name)
    with pytest.raises(UserError, match="given twice"):
        report([paths[2], tmp_path / "fourth/../third"])


def test_the_worst_runs_are_failures_and_then_the_slowest(tmp_path, found):
    worst = found("worst", folder(tmp_path / "a", [[5, 19, 6], [None, 7, 2]]))
    assert [(each["level"], each["seed"]) for each in worst] == [(2, 0), (1, 1), (2, 1)]
    assert worst[0]["command"] == "gf launch circle --world w.xml --level 2 --planner rrt --seed 0"


def test_a_sheet_that_was_sorted_and_saved_gives_the_same_report_and_is_not_changed(tmp_path, said):
    path = folder(tmp_path / "a", [[5, 19, 6], [None, 7, None]], "=x", parameters={"a.b": [1, 2], "a.c": "d"})
    clean = said(path)
    header, *rows = csv.reader((path / "runs.csv").read_text().replace("True", "TRUE").splitlines())
    rows = [[re.sub(r"^(\d+)\.", r"\1,", cell) for cell in row] for row in rows]  # decimal commas
    random.Random(0).shuffle(rows)
    with (path / "runs.csv").open("w", encoding="utf-8-sig") as stream:
        csv.writer(stream, delimiter=";").writerows([*row[::-1], "note"] for row in (header, *rows))
    before = {file: file.read_bytes() for file in path.iterdir()}
    assert said(path) == clean
    assert {file: file.read_bytes() for file in path.iterdir()} == before


def test_markdown_and_latex_escape_the_users_text(tmp_path, said):
    path = folder(tmp_path / "a", [[5, 6]], "a_b", "x:=[<|>*&%$#{}~^\\--\x1b]")
    assert r"| a\_b x:=\[\<\|\>\*\&%\$\#{}\~^\\-- \] |" in said(path, style=Format.markdown)
    signs = r"\textless{}\textbar{}\textgreater{}{*}\&\%\$\#\{\}\textasciitilde{}\textasciicircum{}"
    assert rf"& a\_b x:={{[}}{signs}\textbackslash{{}}-{{}}- ] &" in said(path, style=Format.latex)


@pytest.mark.parametrize(("name", "start"), [("c.png", b"\x89PNG"), ("c.svg", b"<?xml"), ("c.PDF", b"%PDF")])
def test_a_chart_has_its_suffixs_format_and_replaces_no_file_unasked(tmp_path, said, name, start):
    count = 9 if name == "c.svg" else 2  # past eight players, it shows their totals
    paths = [folder(tmp_path / f"${i}_^$", [[5, None]]) for i in range(count)]
    (chart := tmp_path / name).write_text("mine")
    with pytest.raises(UserError, match="--overwrite"):
        said(*paths, output=chart)
    assert chart.read_text() == "mine"
    said(*paths, output=chart, overwrite=True)
    assert chart.read_bytes().startswith(start)


def test_without_matplotlib_one_line_says_how_to_get_the_chart(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(UserError, match=r"geofriends\[plot\]"):
        report([ROOT / "tests/launch/results/format_1"], output=tmp_path / "chart.png")
    assert not list(tmp_path.iterdir())


def test_what_is_no_report_is_refused(tmp_path):
    good = folder(tmp_path / "good", [[5]])
    for path, options, cause in (
        (tmp_path / "none", {}, "no such folder"),
        (good / "runs.csv", {}, "is not a folder of"),
        (folder(tmp_path / "empty", []), {}, "no runs yet"),
        (folder(tmp_path / "odd", [[5]], diamonds=2), {}, "line 2: its diamonds"),
        (good, {"output": tmp_path / "c.jpg"}, "a chart is a .png"),
        (good, {"overwrite": True}, "no effect"),
        (good, {"json": True, "style": Format.latex}, "no effect"),
    ):
        with pytest.raises(UserError, match=cause):
            report([path], **options)
