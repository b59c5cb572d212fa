"""`gf play`, as a participant and an experimenter meet it, and `keyboard` in a launch."""

import contextlib
import csv
import re
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from geofriends.launch.bench.folder import Folder
from geofriends.launch.bench.jobs import make_jobs
from geofriends.launch.bench.rows import Scoring
from geofriends.launch.bench.store import Store
from geofriends.launch.play.study import Study
from geofriends.msgs.errors import UserError

from .pages import address
from support import all_ended, messages, write_world

PARTNER = f"{Path(__file__).with_name('asking.py')}:Secretive"
QUIET = "viewer.browser:=false"


def world(folder):
    """The rectangle wins level 1 by sliding right. Level 2 is over in a moment."""
    starts = {"circle": (100, 720), "rectangle": (400, 710)}
    first = Path(write_world(folder / "w.xml", **starts, diamonds=[(560, 720)], time_limit=90)).read_text()
    second = first.removeprefix("<Levels>").replace("Level1", "Level2").replace('"90"', '"0.3"')
    (folder / "w.xml").write_text(first.removesuffix("</Levels>") + second)
    return "w.xml"


def shows(page, screen):
    expect(page.locator("body")).to_have_attribute("data-screen", screen)


def start(gf, page, *words):
    game = gf.start("play", *words, QUIET)
    page.goto(game.read_until("play at").split()[-1])
    shows(page, "start")
    return game


def test_a_participant_plays_with_an_agent_through_pauses_a_crash_and_a_second_sitting(gf, page, tmp_path):
    words = [world(tmp_path), "--planner", f"{PARTNER}+keyboard", "--out", "study", "--participant"]
    told = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda data: told.append(data)))
    (gate := tmp_path / "gate").touch()
    game = start(gf, page, *words, "P01")
    expect(page.locator("#card")).to_contain_text("You are the rectangle. Your partner is the circle.")
    page.keyboard.press("Enter")
    shows(page, "loading")  # the countdown waits for the agent
    gate.unlink()
    expect(page.locator("#count")).to_have_text(re.compile("[123]"))
    expect(page.locator("#bubble")).to_have_text("Lie <b>flat</b> here")

    other = page.context.new_page()
    other.goto(page.url)
    shows(other, "elsewhere")
    other.keyboard.press("ArrowLeft")
    page.close()
    shows(other, "paused")
    other.reload()
    shows(other, "paused")
    other.click("#go")
    shows(other, "countdown")
    other.evaluate("Object.defineProperty(document, 'hidden', { value: true })")
    other.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    shows(other, "paused")
    other.keyboard.press("Enter")
    shows(other, "countdown")
    gate.touch()  # for the next level's agent
    other.keyboard.down("ArrowRight")
    expect(other.locator("#heading")).to_have_text("Level complete!")
    sheet = tmp_path / "study/runs.csv"
    assert [(row["participant"], row["planner"]) for row in csv.DictReader(sheet.open())] == [
        ("P01", "secretive+keyboard")
    ]
    assert "secretive" not in "".join(told).lower()

    game.read_until("-2-secretive")
    nodes = game.nodes().values()
    (trap := tmp_path / "trap").touch()
    gate.unlink()
    expect(other.locator("#heading")).to_have_text("The game has stopped")
    *_, advice, cause = game.finish().splitlines()
    assert "caught in the trap" in cause and "goes on from level 2" in advice
    assert all_ended(nodes)
    trap.unlink()

    game = start(gf, other, *words, " P01 ")
    expect(other.locator("#level")).to_have_text("Level 2 of 2")
    other.click("#go")
    expect(other.locator("#heading")).to_have_text("Thanks for playing!")
    expect(other.locator("#words dd").first).to_have_text("1 / 2")
    assert "level 2, both with secretive+keyboard: out of time" in game.finish()
    assert game.returncode == 0

    folder = Folder.read(tmp_path / "study")
    won, lost = map(folder.log_of, folder.rows.values())
    assert {*(tmp_path / "study/logs").iterdir()} == {won, lost, lost.with_suffix(".attempt1.mcap")}
    assert {each["move"] for each in messages(won, "/rectangle/teleop")} <= {"none", "move_right"}
    clocks = messages(won, "/clock")
    assert any(each["paused"] and each["frame"] for each in clocks)
    gf("bag", "verify", won, "--planner", PARTNER)
    assert "already played 2 of the 2 levels" in gf("play", *words, "P01").stderr
    assert "already has the participant 'P01'" in gf.refusal("play", *words, "p1")


def test_requests_can_be_switched_off_and_that_is_another_condition(gf, page, tmp_path):
    words = ["--level", 2, "--planner", f"keyboard+{PARTNER}", "--no-requests", "--out", "study", "--json"]
    told = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda data: told.append(data)))
    game = start(gf, page, world(tmp_path), *words)
    page.click("#go")
    expect(page.locator("#heading")).to_have_text("Time is up")
    row = game.result()
    assert (row["participant"], row["variant"], row["frames"]) == ("anonymous", "no-requests", 30)
    assert '"frame":30' in "".join(told)
    assert "flat" not in "".join(told)


def test_two_people_share_a_keyboard_in_a_launch(gf, page, tmp_path):
    starts = {"circle": (400, 720), "rectangle": (800, 710)}
    write_world(tmp_path / "w.xml", **starts, diamonds=[(300, 720), (920, 720)])
    launch = gf.start("launch", "both", "--world", "w.xml", "--planner", "keyboard", QUIET)
    page.goto(address(launch))
    assert set(launch.nodes()) == {"/simulator", "/viewer"}
    expect(page.locator("#agents h2")).to_have_text(["circle · keyboard", "rectangle · keyboard"])
    page.keyboard.down("a")
    page.keyboard.down("ArrowRight")
    assert "both with keyboard+keyboard: completed" in launch.read_until("score")
    launch.finish(signal.SIGINT)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["play", "both", "--planner", "rrt"], "leaves nobody to play"),
        (["play", "circle", "--participant", "P01"], "no effect without --out"),
        (["play", "circle", "--level", 1, "--level", 99], "no such level"),
        (["play", "circle", "--planner", "rrt+keyboard"], "cannot play the circle alone"),
        (["bench", "circle", "--planner", "keyboard"], "keyboard is a person"),
    ],
)
def test_what_cannot_be_played_is_refused(gf, words, cause):
    assert cause in gf.refusal(*words)


def test_odd_names_and_a_sheet_that_is_saved_meanwhile_lose_no_row(tmp_path):
    def study_of(name):
        jobs = make_jobs(["circle"], [1], [], [0], {}, with_people=True)
        return Study(tmp_path, name, jobs), jobs[0]

    names = ["007", "=1+1", "../Jose\u0301", 'a,"b"\n c']
    for name in names:
        study, job = study_of(name)
        assert study.new_log(job).parent == tmp_path / "logs"
        (draft := tmp_path / "draft").write_text((tmp_path / "runs.csv").read_text().replace(",007,", ",7,"))
        draft.replace(tmp_path / "runs.csv")
        study.add(job.lost)
        study.close()
    assert ",'=1+1," in (tmp_path / "runs.csv").read_text()
    kept = [row.participant for row in Folder.read(tmp_path).rows.values()]
    assert kept == ["007", "=1+1", "../José", 'a,"b" c']
    for name in ("", " - ", "P\u200b01", "x" * 41):
        with pytest.raises(UserError, match="visible characters"):
            study_of(name)


def test_a_row_waits_for_a_spoilt_sheet_to_be_mended(tmp_path, monkeypatch, caplog):
    jobs, sheet = make_jobs(["circle"], [1, 2], [], [0], {}, with_people=True), tmp_path / "runs.csv"
    with contextlib.closing(Study(tmp_path, "P01", jobs)) as study:
        study.add(jobs[0].lost)
        good = sheet.read_text()
        (draft := tmp_path / "draft").write_text(good.replace(",", ";").replace(".0", ",0"))
        draft.replace(sheet)
        saves = iter([sheet.read_text(), good])  # one in each wait
        monkeypatch.setattr("time.sleep", lambda _: sheet.write_text(next(saves)))
        study.add(jobs[1].lost)
    (warning,) = caplog.messages
    assert "save it with a decimal point" in warning
    assert [row.level for row in Folder.read(tmp_path).rows.values()] == [1, 2]


def test_a_study_keeps_its_conditions_apart_and_takes_no_benchmark(tmp_path):
    for planner, variant in [("rrt+keyboard", ""), ("rrt+keyboard", "no-requests"), ("keyboard+rrt", "")]:
        (job,) = make_jobs(["both"], [1], [planner], [0], {}, with_people=True)
        job.lost.variant = variant
        with contextlib.closing(Study(tmp_path, "P01", [job])) as study:
            assert not study.row_of(job)
            study.add(job.lost)
    with pytest.raises(UserError, match="is a folder of `gf play`"):
        Store(tmp_path, make_jobs(["circle"], [1], ["rrt"], [0], {}), Scoring(200, 100))
