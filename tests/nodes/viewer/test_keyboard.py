"""Playing by hand, and who is credited with the moves."""

import signal

import msgspec
from playwright.sync_api import expect

from geofriends.launch.graph.runs import local_graph, play
from geofriends.msgs import topics
from geofriends.msgs.game import Clock, Teleop
from geofriends.nodes.viewer.narrator import Narrator

from .pages import PATIENT, PAUSED, VIEW, address, go_to, level, packets, state, viewer
from support import EXAMPLES, ROOT, recording, write_world

TELEOP = topics.TELEOP.under("circle")


def test_keys_are_held_and_released_and_a_relaunch_or_a_closed_tab_hands_back(gf, page):
    simulator = gf.node("simulator", "--world", EXAMPLES / "flat.xml")
    url, watcher = viewer(gf), gf.watch(topics.STATE, TELEOP, lossy=True)
    page.goto(url)
    page.click("summary:text('/simulator')")
    page.click("#drive-circle")
    page.keyboard.press("Control+d")
    page.keyboard.down("ArrowLeft")
    assert [watcher.until(TELEOP).move for _ in range(2)] == ["none", "roll_left"]
    assert watcher.until(topics.STATE, lambda state: state.circle.vx < -50)
    page.get_by_label("seed").focus()
    page.keyboard.up("ArrowLeft")
    assert watcher.until(TELEOP).move == "none"
    expect(page.locator("#agent-circle h2")).to_have_text("circle · keyboard")

    simulator.finish(signal.SIGKILL)
    gf.node("simulator", "--world", EXAMPLES / "flat.xml")
    expect(page.locator("#agent-circle h2")).to_have_text("circle")
    expect(page.locator("#drive-circle")).to_have_attribute("aria-pressed", "false")

    other = page.context.new_page()
    other.goto(url)
    other.click("#drive-circle")
    expect(page.locator("#agent-circle h2")).to_have_text("circle · keyboard")
    other.close()
    expect(page.locator("#events")).to_contain_text("a person gave back the circle")
    expect(page.locator("#agent-circle h2")).to_have_text("circle")


def test_a_team_has_one_panel_which_credits_a_person_live_and_in_its_log(gf, page):
    words = ["--level", 4, "--planner", ROOT / "examples/lift.py:Lift", "--record", "run.mcap"]
    launch = gf.start("launch", "both", *words, *VIEW, PATIENT, PAUSED)
    page.goto(address(launch))
    expect(page.locator("#planner-both")).to_have_value("lift")
    expect(page.locator("#parameters")).to_contain_text("/both/controller")
    page.click("#step")
    alone, shared = "both · lift", "both · circle: keyboard · rectangle: lift"
    expect(page.locator("#frame")).to_have_text("frame 1")
    expect(page.locator("#agents h2")).to_have_text([alone])
    page.click("#drive-circle")
    page.click("#step")
    expect(page.locator("#frame")).to_have_text("frame 2")
    expect(page.locator("#agents h2")).to_have_text([shared])
    expect(page.locator("td.move")).to_have_text(["none", "morph down"])
    expect(page.locator("#agent-both .detail")).to_have_text("phasemount")
    for layer in ("stops", "goal"):
        expect(page.get_by_label(layer, exact=True)).to_be_checked()
    launch.finish(signal.SIGINT)

    page.goto(viewer(gf, "--log", "run.mcap"))
    expect(page.locator("#agents h2")).to_have_text([alone])
    go_to(page, 1)
    expect(page.locator("#agents h2")).to_have_text([shared])
    expect(page.locator("td.move")).to_have_text(["none", "morph down"])
    expect(page.locator("#episode")).to_contain_text("with the keyboard")


def test_a_result_credits_a_person(page, view, tmp_path):
    world = write_world(tmp_path / "w.xml", circle=(200, 720), diamonds=[(400, 720)])
    roll = Teleop(move="roll_right")

    def planner_credited(frame):
        """A person takes the circle on this frame."""
        graph = local_graph(world, 1, {"circle": "rrt"})
        graph.listen(topics.STATE, lambda state: state.frame == frame and graph.publish(TELEOP, roll))
        with recording(graph, tmp_path / f"{frame}.mcap"):
            return play(graph).planner

    assert [planner_credited(0), planner_credited(5)] == ["keyboard", "rrt and keyboard"]
    view(tmp_path / "5.mcap")
    go_to(page, 4)
    expect(page.locator("#agents h2")).to_contain_text("rrt")
    go_to(page, 6)
    expect(page.locator("#agents h2")).to_have_text("circle · keyboard")
    expect(page.locator("td.move")).to_have_text("roll right")


def test_an_older_log_whose_clock_does_not_say_credits_a_person_too():
    clock = Clock(episode=1, seconds=0, diamonds=0, score=0, paused=False)
    run = [level(), ("/clock", clock), state(5), (TELEOP.name, Teleop(move="jump")), ("/clock", clock)]
    narrator, told = Narrator(), []
    for packet in packets(run):
        fields = msgspec.msgpack.decode(packet.payload)
        fields.pop("teleop", None)
        told += narrator.add(packet._replace(payload=msgspec.msgpack.encode(fields)))
    assert [each.value for each in told if each.kind == "Teleop"] == [
        {"frame": 5, "moves": {"circle": "jump"}}
    ]
