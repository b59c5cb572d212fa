"""The controls of a live graph: no click is lost, and none acts long after it was made."""

import re
import signal
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from geofriends.msgs import topics
from geofriends.nodes.viewer import calls
from geofriends.nodes.viewer.live import Call

from .pages import PATIENT, PAUSED, VIEW, address, pixels
from support import EXAMPLES, FAULTY, write_world


def test_a_live_graph_is_stepped_swapped_tuned_and_finished(gf, page):
    planners = "--planner", "opu-scom", "--planner", f"{FAULTY}:GivesUp"
    launch = gf.start("launch", "rectangle", *planners, *VIEW, PATIENT, PAUSED)
    page.goto(address(launch))
    expect(page.locator("#title")).to_have_text("rectangle · level 1")
    expect(page.locator("#pause")).to_have_text("Resume")
    page.click("#step")
    expect(page.locator("#frame")).to_have_text("frame 1")
    expect(page.locator(".detail")).to_contain_text("tasks")
    before = pixels(page)
    page.get_by_label("cells", exact=True).uncheck()
    assert pixels(page) != before

    page.select_option("#planner-rectangle", "givesup")
    expect(page.locator("#events")).to_contain_text("refused to set planner to givesup")
    expect(page.locator("#planner-rectangle")).to_have_value("opu-scom")
    expect(page.locator("#legend span")).to_have_text(["change refused"])
    page.select_option("#planner-rectangle", "rrt")
    expect(page.locator("#events")).to_contain_text("set planner to rrt")
    expect(page.get_by_label("tree", exact=True)).to_be_hidden()  # until the controller has taken the plan
    page.focus("#planner-rectangle")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_label("tree", exact=True)).to_be_visible()
    expect(page.locator("#planner-rectangle")).to_have_value("rrt")

    page.click("summary:text('/rectangle/controller')")
    gain, next_gain = page.get_by_label("pid.kp"), page.get_by_label("pid.ki")
    gain.fill("6")
    page.keyboard.press("Tab")
    expect(page.locator("#events")).to_contain_text("set pid.kp to 6")
    expect(gain).not_to_have_class("pending")
    expect(next_gain).to_be_focused()
    page.keyboard.type("2")
    gf.call("/rectangle/controller", "set_parameter", name="kp", value=7)  # the panel is filled in again
    expect(gain).to_have_value("7")
    page.keyboard.press("Enter")
    expect(page.locator("#events")).to_contain_text("set pid.ki to 2")
    gain.fill("-1")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("pid.kp cannot be -1")
    expect(gain).to_have_value("7")
    gain.fill("9")
    page.keyboard.press("Escape")
    expect(gain).to_have_value("7")
    assert [gf.call("/rectangle/controller", "get_parameter", name=name) for name in ("kp", "ki")] == [7, 2]

    page.click("#pause")
    moves = page.evaluate("""async () => {
      const seen = [];
      while (seen.length < 20) {
        await new Promise(requestAnimationFrame);
        if (/\\d{2}/.test(frame.textContent)) seen.push(document.querySelector("td.move").textContent);
      }
      return seen;
    }""")
    assert "–" not in moves
    page.select_option("#speed", "max")
    expect(page.locator("#outcome")).to_have_text("Completed")
    expect(page.locator(".plots")).to_contain_text("required velocity")
    assert "rectangle with rrt: completed" in launch.read_until("score")
    page.click("#step")
    expect(page.locator("#toast")).to_have_text("The level is over. Press Reset, or choose another level.")
    page.select_option("#level", "2")
    expect(page.locator("#title")).to_have_text("rectangle · level 2")
    assert page.locator("#toast").is_hidden()


def test_a_level_is_typed_beside_its_page_and_the_last_planner_chosen_plays(gf, page, tmp_path):
    path = tmp_path / "w.xml"
    write_world(path, circle=(200, 720))
    planners = (
        "--planner",
        f"{Path(__file__).with_name('asking.py')}:Secretive",
        "--planner",
        f"{FAULTY}:Rolls",
    )
    launch = gf.start("launch", "circle", "--world", "w.xml", *planners, *VIEW, "viewer.lifespan:=3", PAUSED)
    page.goto(address(launch))
    expect(page.locator("#diamonds")).to_have_text("0 / 1")
    box = page.locator("#stage").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] / 2)
    expect(page.locator("#pointer")).to_have_text(re.compile("x (31[789]|32[012]), y (39[789]|40[012])"))

    expect(page.locator("#planner-circle")).to_have_value("secretive")
    (gate := tmp_path / "gate").touch()  # the next plan takes until it is gone
    path.write_text("<Levels><Level1>")
    expect(page.locator("#health")).to_contain_text("The saved level cannot be played")
    page.select_option("#speed", "2")  # its answer comes after that of any question about the save
    expect(page.locator("#speed")).not_to_have_class("pending")
    expect(page.locator("#level option")).to_have_text(["level 1"])
    write_world(path, circle=(200, 720), diamonds=[(500, 720), (900, 720)])
    path.write_text(re.sub("<Level1>(.*)</Level1>", r"\g<0><Level2>\1</Level2>", path.read_text()))
    expect(page.locator("#diamonds")).to_have_text("0 / 2")
    expect(page.locator("#level option")).to_have_text(["level 1", "level 2"])
    expect(page.locator("#health")).not_to_contain_text("saved")

    for name in ("rolls", "rrt", "secretive", "rolls", "rrt"):
        page.select_option("#planner-circle", name)
    page.evaluate("new Promise((resolve) => setTimeout(resolve, 3100))")  # a click's lifespan
    gate.unlink()
    expect(page.locator("#planner-circle")).not_to_have_class("pending")
    assert gf.call("/circle/planner", "get_parameter", name="planner") == "rrt"
    expect(page.locator("#events p")).to_have_count(2)  # the first choice and the last

    launch.nodes()["/circle/controller"].terminate()
    cause = "it was stopped by SIGTERM; to stop and start it by yourself, launch with --without controller"
    expect(page.locator("#health")).to_contain_text(f"/circle/controller died: {cause}")
    assert cause in launch.finish()


def test_a_halted_controller_loses_no_step_and_blocks_no_other_call_from_any_of_seven_tabs(gf, page):
    launch = gf.start("launch", "circle", "--world", EXAMPLES / "flat.xml", *VIEW, PATIENT, PAUSED)
    page.goto(url := address(launch))
    expect(page.locator("#planner-circle")).to_have_value("rrt")
    page.click("summary:text('/circle/controller')")
    expect(page.get_by_label("pid.kp")).to_be_visible()

    watcher, controller = gf.watch(topics.LEVEL), launch.nodes()["/circle/controller"]
    controller.suspend()
    for value in "123456":  # each leaves a call unanswered
        page.get_by_label("pid.kp").fill(value)
        page.keyboard.press("Enter")
    for speed in ("0.5", "2", "4", "0.25", "1"):
        page.select_option("#speed", speed)
    for _ in range(6):
        tab = page.context.new_page()
        tab.goto(url)
        expect(tab.locator("#pause")).to_have_text("Resume")
    tab.click("#reset")
    watcher.until(topics.LEVEL, lambda level: level.episode == 2)
    page.click("#step", click_count=10)
    expect(page.locator("#health")).to_have_text("Waiting for /circle/controller, which is suspended")
    expect(page.locator("#health")).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("pid.kp")).to_have_class("pending")
    controller.resume()
    expect(page.locator("#frame")).to_have_text("frame 10")
    expect(tab.locator("#frame")).to_have_text("frame 10")
    expect(page.locator("#health")).to_be_empty()


def test_a_click_that_waited_for_a_halted_node_is_dropped(gf, page):
    words = ["--without", "planner", "--without", "controller", "--record", "run.mcap"]
    launch = gf.start("launch", "circle", *words, *VIEW, "viewer.lifespan:=0.5")
    page.goto(address(launch))
    expect(page.locator("#level")).to_have_value("1")
    for name in ("/simulator", "/viewer"):
        node = launch.nodes()[name]
        node.suspend()
        page.evaluate("toast.textContent = ''")
        page.click("#reset")
        page.evaluate("new Promise((resolve) => setTimeout(resolve, 600))")  # the click's lifespan
        node.resume()
        expect(page.locator("#toast")).to_have_text(re.compile("/simulator: .* was dropped"))
    launch.finish(signal.SIGINT)
    (facts,) = gf.json("bag", "info", "run.mcap")
    assert len(facts["episodes"]) == 1
    gf("bag", "verify", "run.mcap")


@pytest.mark.parametrize(("service", "blamed"), [("step", []), ("pause", ["/simulator"])])
def test_a_step_that_waits_for_a_controller_does_not_make_the_simulator_look_halted(
    monkeypatch, service, blamed
):
    monkeypatch.setattr(calls, "_SILENCE", -1)
    waiting = calls.Calls(lifespan=60)
    waiting.open(None, Call(id=1, node="/simulator", service=service, made_at=time.time()))
    assert waiting.silent_nodes() == blamed
