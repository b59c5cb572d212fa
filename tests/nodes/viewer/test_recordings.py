"""Choosing an episode of a log, and moving through it."""

import math
import queue
import re
import threading
import tracemalloc

import pytest
from playwright.sync_api import expect

from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs.agent import Marker, Status
from geofriends.msgs.graph import Crash
from geofriends.nodes.viewer import spool
from geofriends.nodes.viewer.recording import Recording

from .pages import go_to, level, pixels, state, write_log
from support import recording


def three_episodes(path):
    # This win scores 262.5, which the game rounds to even, and JavaScript would round up.
    won = [level(time_limit=4), *map(state, range(7)), state(7, seconds=0.75, caught=(True,), over=True)]
    lost = [level(2, number=2), *(state(frame, 2, over=frame == 50) for frame in range(51))]
    crash = Crash(node="/circle/planner", reason="it raised <b>this</b>", output=("Traceback", "line 1"))
    return write_log(path, [*won, *lost, level(3, number=3), state(0, 3), ("/crash", crash)])


def test_a_recording_is_scrubbed_stepped_and_marked(page, view, tmp_path):
    graph = local_graph("rectangle", 1, {"rectangle": "opu-scom"}, simulator={"paused": True})
    with recording(graph, tmp_path / "run.mcap"):
        graph.call("/simulator", "step", frames=200)
        graph.call("/rectangle/planner", "set_parameter", name="planner", value="rrt")
        graph.call("/simulator", "resume")
        summary = play(graph)

    view(tmp_path / "run.mcap")
    expect(page.locator("#marks .catch")).to_have_count(summary.diamonds)
    expect(page.locator("#marks .swap")).to_have_attribute("title", "frame 201: swap to rrt")
    start = pixels(page)
    go_to(page, 150)
    expect(page.locator("#clock")).to_contain_text("1.50")
    expect(page.locator("#agent-rectangle h2")).to_contain_text("opu-scom")
    assert pixels(page) != start
    page.click("#back")
    expect(page.locator("#frame")).to_have_text("frame 149")
    # These two marks are less than a pixel apart.
    page.click("#next")
    expect(page.locator("#events")).to_have_text("/rectangle/planner set planner to rrt")
    page.keyboard.press("Shift+ArrowRight")
    expect(page.locator("#events")).to_have_text("swap to rrt")
    page.click("#previous")
    expect(page.locator("#frame")).to_have_text("frame 200")
    page.locator("#marks .catch").last.click()
    expect(page.locator("#agent-rectangle h2")).to_contain_text("rrt")
    expect(page.locator("#score")).to_have_text(f"{summary.score:.0f}")

    expect(page.locator("#layers label")).to_contain_text(["trail", "tree", "path"])
    expect(page.get_by_label("cells", exact=True)).to_have_count(0)  # opu-scom's
    expect(page.locator("#key")).to_contain_text(
        re.compile("rectangle's trail.*planned route.*TP: turning point")
    )
    page.click("summary:text('/rectangle/planner')")
    expect(page.locator("#parameters li").filter(has_text="planner")).to_have_text("planneropu-scom")
    go_to(page, 0)
    page.get_by_label("cells", exact=True).uncheck()
    page.keyboard.press("Space")
    expect(page.locator("#pause")).to_have_text("Pause")
    assert page.evaluate("import('./key.js').then(({ hiddenLayers }) => [...hiddenLayers])") == ["cells"]


def test_episodes_are_listed_with_outcomes_and_a_reload_keeps_the_place(page, view, tmp_path):
    view(three_episodes(tmp_path / "run.mcap"))
    expect(page.locator("#episode option")).to_contain_text(
        ["1: completed in 0.75 s", "2: out of time with 0 of 1 diamonds", "3: crashed at 0 s"]
    )
    go_to(page, 7)
    expect(page.locator("#score")).to_have_text("262")

    page.select_option("#episode", "3")
    expect(page.locator("#health summary")).to_have_text(
        "At frame 0, /circle/planner died: it raised <b>this</b>"
    )
    page.click("#health summary")
    expect(page.get_by_text("Traceback")).to_be_in_viewport()

    page.select_option("#episode", "2")
    expect(page.locator("#title")).to_have_text("w · level 2")
    expect(page.locator("#health")).to_be_empty()
    page.focus("#episode")
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("#episode=2&frame=3$"))
    page.reload()
    expect(page.locator("#frame")).to_have_text("frame 3")
    expect(page.locator("#episode")).to_have_value("2")
    expect(page.locator(".bodies td")).to_have_text(["203.0", "720.0", "100.0", "0.0", "–"])
    page.evaluate("location.hash = 'episode=1&frame=5'")
    expect(page.locator("#frame")).to_have_text("frame 5")
    expect(page.locator("#episode-name")).to_have_text("completed in 0.75 s · w, level 1, seed 0")
    page.evaluate("location.hash = 'episode=9'")
    expect(page.locator("#toast")).to_contain_text("no episode 9")


def test_long_texts_are_whole_and_leave_the_level_in_view(page, view, tmp_path):
    label = Marker("goal", "dots", [(1270, 5)], labels=["in the corner"])
    said = Status(episode=1, planner="p", follower="f", markers=[label])
    crash = Crash(node="/circle/planner", reason="it went wrong " * 900)
    run = [level(world="a long name " * 9), state(0), ("/circle/status", said), ("/crash", crash)]
    page.add_init_script("""const fill = CanvasRenderingContext2D.prototype.fillText;
      CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        if (text === "in the corner") window.corner = [x + this.measureText(text).width, y];
        fill.apply(this, arguments);
      }""")
    view(write_log(tmp_path / "run.mcap", run))
    expect(page.locator("#health")).to_contain_text("it went wrong")
    right, baseline = page.wait_for_function("window.corner").json_value()
    assert right <= 1280 and baseline >= 15
    for name in ("stage", "pause"):
        expect(page.locator(f"#{name}")).to_be_in_viewport(ratio=1)
    assert page.locator("#stage").bounding_box()["height"] > 350
    for name in ("title", "episode-name"):
        assert page.locator(f"#{name}").evaluate("e => e.scrollWidth <= e.clientWidth")


def test_a_crashed_run_shows_no_more_than_its_log_holds(page, view, tmp_path):
    run = [level()]
    for frame in range(100):
        said = {"planner": "rrt", "follower": "pid", "move": "jump", "signals": {"gap": math.nan}}
        run += [state(frame), ("/circle/status", Status(episode=1, frame=frame, **said))]
    crash = Crash(node="/circle/controller", reason="it fell", output=tuple(map(str, range(60))))
    path = write_log(tmp_path / "run.mcap", [*run, state(100), ("/crash", crash)])
    path.write_bytes(path.read_bytes()[:-20])
    view(path)
    expect(page.locator("#episode")).to_contain_text("crashed, and cut short at 1 s")
    expect(page.locator("#health summary")).to_contain_text("At frame 100 or later")
    plot = page.locator(".plot")
    blank = plot.evaluate("canvas => canvas.toDataURL()")
    go_to(page, 99)
    assert plot.evaluate("canvas => canvas.toDataURL()") == blank
    expect(page.locator("td.move")).to_have_text("jump")
    go_to(page, 100)
    expect(page.locator("td.move")).to_have_text("–")
    page.click("#health summary")
    expect(page.locator("#health pre")).not_to_have_js_property("scrollTop", 0)


@pytest.mark.parametrize("reads", [[None], [None, 0]], ids=["outline", "window"])
def test_an_episode_that_loads_slowly_never_appears_under_the_next_ones_name(
    page, view, tmp_path, monkeypatch, reads
):
    """The last of the first episode's `reads` is answered only after the next episode has been chosen."""
    view(three_episodes(tmp_path / "run.mcap"))
    go_to(page, 1)
    answer, turns, asked = Recording._answer, threading.Semaphore(len(reads) - 1), queue.SimpleQueue()

    def answer_in_turn(self, tab, read):
        asked.put((read.episode, read.frame))
        turns.acquire()
        answer(self, tab, read)

    monkeypatch.setattr(Recording, "_answer", answer_in_turn)
    try:
        page.select_option("#episode", "2")
        assert [asked.get(timeout=30) for _ in reads] == [(2, frame) for frame in reads]
        expect(page.locator("#loading")).to_be_visible()
        page.select_option("#episode", "3")
        expect(page.locator("#title")).to_have_text("Loading episode 3")
        with page.expect_console_message():  # once the page has had the first answer, and has drawn again
            page.evaluate("""() => {
              const parse = JSON.parse;
              JSON.parse = (text) => (requestAnimationFrame(() => console.log("drawn")), parse(text));
            }""")
            turns.release()
        assert page.inner_text("#title") == "Loading episode 3"
        assert page.get_attribute("#scrub", "max") == "0"
    finally:
        turns.release(100)
    expect(page.locator("#title")).to_have_text("w · level 3")
    expect(page.locator("#loading")).to_be_hidden()
    assert [asked.get_nowait() for _ in range(asked.qsize())] == [(3, None), (3, 0)]


def long_run(frames):
    yield level(time_limit=1000)
    for frame in range(frames):
        yield state(frame)
        if frame % 10 == 0:
            yield "/circle/status", Status(episode=1, frame=frame, notes=[f"correction: number {frame}"])


def test_a_recording_of_over_ten_minutes_is_seen_from_its_start_to_its_end(page, view, tmp_path):
    view(write_log(tmp_path / "run.mcap", long_run(61_000)))
    expect(page.locator("#frame")).to_have_text("frame 0")
    go_to(page, 60_999)
    expect(page.locator("#clock")).to_contain_text("609.99")
    go_to(page, 30_000)
    for frame in (30_010, 30_020):  # the outline has only every second mark
        page.click("#next")
        expect(page.locator("#events")).to_have_text(f"correction: number {frame}")
    assert page.locator("#marks span").count() < 500
    go_to(page, spool.WINDOW - 5)
    page.keyboard.press("Space")
    expect(page.locator("#frame")).to_have_text(re.compile(r"frame \d{4}"))


def test_the_servers_memory_does_not_grow_with_a_recording(tmp_path, monkeypatch):
    for name in ("WINDOW", "_LEAD", "_OVERVIEW"):
        monkeypatch.setattr(spool, name, 100)
    path = write_log(tmp_path / "run.mcap", long_run(3000))
    tracemalloc.start()
    try:
        kept = Recording(str(path))
        snapshot = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/nodes/viewer/*")])
    finally:
        tracemalloc.stop()
    assert kept
    assert sum(trace.size for trace in snapshot.traces) < 100_000  # the entries have about 800,000 bytes
