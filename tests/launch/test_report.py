"""`gf report`, on folders that are written here without playing."""

import csv
import itertools
import json
import math
import random
import re
import runpy
import sys
from functools import reduce
from operator import add

import msgspec
import pytest
from scipy import stats as reference

from geofriends.launch.bench.folder import COLUMNS, Settings, as_cell
from geofriends.launch.bench.rows import Row, Scoring
from geofriends.launch.cli.report import Format, report
from geofriends.launch.report import stats
from geofriends.launch.report.published import Published, read_published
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
    (build,) = settings.builds
    with (path / "runs.csv").open("w") as stream:
        (writer := csv.writer(stream)).writerow(COLUMNS[4])
        for level, own in enumerate(seconds, 1):
            for seed, each in enumerate(own):
                won, score = bool(each), round(100 + bonus * (1 - each / LIMIT)) if each else 0
                outcome = won, int(won), 1, each or 3.0, LIMIT, 1, score, 0.1, 0.1, game
                row = Row("w", level, "circle", planner, seed, *outcome, variant=variant, build=build)
                writer.writerow(
                    map(as_cell, msgspec.structs.astuple(msgspec.structs.replace(row, **fields))[:-1])
                )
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


def wins(*seconds):
    return stats.Figure(seconds, [each < LIMIT for each in seconds], LIMIT, 0)


def test_wins_alone_leave_room_for_the_losses_that_they_would_miss_once_in_twenty_times():
    assert wins(*[5.0] * 10).mean().interval == pytest.approx((5, 5 + 15 * 0.2589), abs=0.001)
    assert wins(*[LIMIT] * 10).mean().interval == pytest.approx((20 - 20 * 0.2589, 20), abs=0.001)
    total = reduce(add, [wins(*[5.0] * 10).mean()] * 10)  # one allowance for 100 runs, and not ten for ten
    assert total.interval == pytest.approx((50, 50 + 150 * 0.02951), abs=0.001)


@pytest.mark.parametrize(
    "case",
    [
        (0.1, 10, 1, True, "narrow"),
        (0.3, 10, 3, False, "narrow"),
        (0.02, 10, 5, True, "wide"),
        (0.5, 3, 1, True, "wide"),
    ],
)
def test_intervals_hold_the_true_mean_when_losses_are_rare(case):
    measure = runpy.run_path(str(ROOT / "benchmarks/intervals.py"))["measure"]
    figures = measure(*case, trials=300)
    assert min(coverage for coverage, *_ in figures.values()) >= 0.9
    _, _, width, oracle = figures["seconds"]
    assert width < 1.7 * oracle


def test_differences_are_paired_by_level_and_seed(tmp_path, found):
    old, new = [[5, 7, 9, None], [12, 15, 11]], [[4, 6.5, 7, 10], [12.5, 13, 10, 1]]
    paths = folder(tmp_path / "new", new), folder(tmp_path / "old", old)
    first, second, total, mean = lines = found("difference", *paths, baseline="old")
    assert (first["player"], first["baseline"]) == ("new/rrt", "old/rrt")
    assert (first["gained"], second["pairs"], total["pairs"], mean["levels"]) == (1, 3, 7, 2)
    means = [-13.5 / 4, -2.5 / 3, -13.5 / 4 - 2.5 / 3, (-13.5 / 4 - 2.5 / 3) / 2]
    assert [each["seconds"]["mean"] for each in lines] == pytest.approx(means)
    assert "7 of the 8 runs of new/rrt" in found("note", *paths, baseline="old")[0]["text"]


def test_with_no_room_for_losses_the_tests_are_scipys():
    ones, twos = [-1, -0.5, -2, -10], [0.5, -2, -1]
    first, second = (stats.estimate(each, (-math.inf, math.inf)) for each in (ones, twos))
    for ours, theirs in (
        (first, reference.ttest_1samp(ones, 0)),
        (first + second, reference.ttest_ind(ones, [-each for each in twos], equal_var=False)),
    ):
        assert ours.p == pytest.approx(theirs.pvalue)
        assert ours.interval == pytest.approx(tuple(theirs.confidence_interval()))
    for above, below in ((1, 7), (9, 2), (3, 3)):
        assert stats.sign_test(above, below) == pytest.approx(
            reference.binomtest(above, above + below).pvalue
        )
    assert stats.sign_test(0, 0) == 1


def test_a_p_value_is_below_five_percent_just_when_the_interval_leaves_out_zero():
    rng, verdicts = random.Random(0), set()
    for _ in range(200):
        paces = rng.uniform(3, 15), rng.uniform(3, 15)
        own, base = (
            wins(*(LIMIT if rng.random() < 0.1 else rng.gauss(p, 0.5) for _ in range(10))) for p in paces
        )
        low, high = (difference := own.less(base)).interval
        verdicts.add((difference.p < 0.05, not low <= 0 <= high))
    assert verdicts == {(True, True), (False, False)}


def test_one_pair_has_no_interval_and_equal_pairs_prove_no_more_than_their_number():
    single = wins(4.0).less(wins(5.0))
    total = single + wins(4.0, 5.0).less(wins(5.0, 7.0))
    assert [(each.interval, each.p) for each in (single, total)] == [(None, None)] * 2
    assert wins(5.0, 6.0).less(wins(5.0, 6.0)).p == 1
    assert wins(*[4.0] * 5).less(wins(*[8.0] * 5)).p == pytest.approx(0.75**5)  # a loss in four would undo it


def test_no_interval_runs_past_what_is_possible(tmp_path, found):
    paths = folder(tmp_path / "a", [[1, None]] * 2), folder(tmp_path / "b", [[None, 1]] * 2)
    for line in found("result", *paths):
        levels = line["levels"]
        ends = [line[name]["interval"] for name in ("diamonds", "seconds", "score")]
        assert ends == [[0, levels], [0, LIMIT * levels], [0, 300 * levels]]
    ends = [each["seconds"]["interval"] for each in found("difference", *paths)]
    assert ends[:3] == [[-20, 20], [-20, 20], [-40, 40]]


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


@pytest.mark.parametrize(
    ("above", "delimiter"),
    [
        ("sep=;\r\n", ";"),
        ("sep=|\n", "|"),
        ('"Runs, by world; level"\n\n', "\t"),
        ('"Table 1,,,\nworld,3\n', ","),
    ],
)
def test_a_title_or_excels_line_above_the_header_changes_nothing(tmp_path, said, above, delimiter):
    path = folder(tmp_path / "a", [[5, 19, None]])
    clean, text = said(path), (path / "runs.csv").read_text().replace(",", delimiter)
    (path / "runs.csv").write_text(above + text)
    assert said(path) == clean
    (path / "runs.csv").write_text(above + text.replace("19", "x"))
    with pytest.raises(UserError, match=f"line {len(above.splitlines()) + 3}: seconds"):
        said(path)
    table = f"{','.join(Published.__struct_fields__)}\nw,1,Them,10,9,2.5,3,30,60".replace(",", delimiter)
    (path / "them.csv").write_text(above + table)
    assert [line.score.mean for line in read_published(path / "them.csv", 200, 100)] == [350]


def test_markdown_and_latex_escape_the_users_text(tmp_path, said):
    path = folder(tmp_path / "a", [[5, 6]], "a_b", "x:=[<|>*&%$#{}~^\\--\x1b]")
    assert r"| a\_b x:=\[\<\|\>\*\&%\$\#{}\~^\\-- \] |" in said(path, style=Format.markdown)
    signs = r"\textless{}\textbar{}\textgreater{}{*}\&\%\$\#\{\}\textasciitilde{}\textasciicircum{}"
    assert rf"& a\_b x:={{[}}{signs}\textbackslash{{}}-{{}}- ] &" in said(path, style=Format.latex)


@pytest.mark.parametrize(("name", "start"), [("c.png", b"\x89PNG"), ("c.svg", b"<?xml"), ("c.PDF", b"%PDF")])
def test_a_chart_has_its_suffixs_format_and_replaces_no_file_unasked(tmp_path, said, capsys, name, start):
    count = 9 if name == "c.svg" else 2  # past eight players, it shows their totals
    paths = [folder(tmp_path / f"${i}_^$", [[5, None]]) for i in range(count)]
    (chart := tmp_path / name).write_text("mine")
    with pytest.raises(UserError, match="--overwrite"):
        said(*paths, output=chart)
    assert chart.read_text() == "mine"
    tables = capsys.readouterr().out  # a file that they are redirected to is not left empty
    assert said(*paths, output=chart, overwrite=True) == tables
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


def study(path, seconds, rounds=1):
    """`seconds` has each participant's times, by level. Each plays them all alike in every round."""
    folder(path, [], "racer+keyboard")
    settings = json.loads((path / "settings.json").read_text()) | {"participants": list(seconds)}
    (path / "settings.json").write_text(json.dumps(settings))
    (build,) = msgspec.convert(settings, Settings).builds
    with (path / "runs.csv").open("w") as stream:
        (writer := csv.writer(stream)).writerow([*COLUMNS[4], "participant"])
        for (name, own), seed in itertools.product(seconds.items(), range(rounds)):
            for level, each in enumerate(own, 1):
                outcome = True, 1, 1, each, LIMIT, 1, 100, 0.1, 0.1, "simulator"
                row = Row("w", level, "both", "racer+keyboard", seed, *outcome, build=build, participant=name)
                writer.writerow(map(as_cell, msgspec.structs.astuple(row)))
    return path


def test_more_runs_by_the_same_people_narrow_no_interval(tmp_path, found, said):
    times = {"P01": [18.0] * 9, "P02": [19.0] * 9, "P03": [20.0] * 9}
    once, often = (found("result", study(tmp_path / f"{n}", times, n)) for n in (1, 20))
    for first, second in zip(once, often, strict=True):
        assert second["runs"] == 20 * first["runs"]
        for name in ("seconds", "completed_interval", "people"):
            assert first[name] == second[name]
    # Each person is as quick on every level, so nine levels say no more of people than one does.
    student = reference.t.interval(0.95, 2, 171, 9 / math.sqrt(3))
    assert once[-1]["seconds"]["interval"][0] == pytest.approx(student[0], abs=0.02)
    assert once[-1]["completed_interval"] == pytest.approx(stats.wilson(3, 3))
    assert "27/27 by 3 people" in said(tmp_path / "1")
    assert found("result", study(tmp_path / "one", {"P01": [5.0, 6.0]}, 9))[-1]["seconds"]["interval"] is None


def test_people_are_paired_with_themselves_or_compared_as_groups_also_with_agents(tmp_path, found, said):
    before = {f"P{n:02}": [2.0 + n, 3.0 + n] for n in range(12)}
    after = {f"p{n}": [1.0 + n, 2.5 + n] for n in range(13)}
    folders = study(tmp_path / "a", before), study(tmp_path / "b", after, rounds=3)
    *_, paired = found("difference", *folders)
    assert (paired["level"], paired["pairs"], paired["seconds"]["mean"]) == ("total", 12, -1.5)
    assert "paired by participant, without the 1 who" in found("note", *folders)[-1]["text"]

    strangers = study(tmp_path / "c", {f"Q{n}": [1.0 + n, 2.5 + n] for n in range(12)})
    *_, apart = found("difference", folders[0], strangers)
    assert (apart["pairs"], apart["seconds"]["mean"]) == (0, -1.5)
    assert (
        apart["seconds"]["p"]
        >= reference.ttest_ind(*([2 * n + d for n in range(12)] for d in (0, 1.5))).pvalue
    )
    assert apart["seconds"]["interval"][0] < paired["seconds"]["interval"][0]

    *_, agent = found("difference", folders[0], folder(tmp_path / "d", [[2.0] * 10] * 2))
    assert (agent["player"], agent["pairs"], agent["seconds"]["mean"]) == ("rrt", 0, -12)
    assert agent["seconds"]["interval"][1] < 0
    assert "paired by level and seed" not in said(folders[0], tmp_path / "d")
    assert "paired by level and seed" in said(tmp_path / "d", folder(tmp_path / "e", [[3.0] * 10] * 2))
