"""The header says which node is waited for, compiling or dead."""

import contextlib
import os
import signal

import pytest
from playwright.sync_api import expect

from geofriends.msgs import wire
from geofriends.msgs.agent import Status
from geofriends.msgs.graph import NodeInfo, NodeSpec
from geofriends.msgs.log.writer import LogWriter
from geofriends.msgs.message import Event, Header
from geofriends.msgs.roster import Roster
from geofriends.nodes.viewer import stall
from geofriends.nodes.viewer.monitor import GraphMonitor

from .pages import PAUSED, VIEW, address, level, packets, state, viewer
from support import FAULTY

COMPILES = """
import numba
from numba.extending import overload

from geofriends.nodes.agents import Failure, Planner

def slow(): ...

@overload(slow)
def _():
    open("gate").read()
    return lambda: 1

class Compiles(Planner):
    def plan(self, problem):
        numba.njit(lambda: slow())()
        return Failure("no_route")
"""


def test_a_node_is_awaited_then_compiling_and_then_dead(gf, page, tmp_path):
    (tmp_path / "compiles.py").write_text(COMPILES)
    os.mkfifo(tmp_path / "gate")  # the compiler stands still until this is written to
    gf.node("simulator")
    page.goto(viewer(gf))
    health = page.locator("#health")
    expect(health).to_have_text("Waiting for /circle/controller, which has not started")
    controller = gf.node("controller")
    expect(health).to_have_text("Waiting for /circle/planner, which has not started")
    planner = gf.node("planner", "--planner", "compiles.py:Compiles")
    expect(health).to_have_text("Waiting for /circle/planner, which is compiling")
    expect(health).to_be_in_viewport(ratio=1)
    (tmp_path / "gate").write_text("")
    expect(health).to_be_empty()

    expect(page.locator("#planner-circle")).to_have_value("compiles")
    planner.send_signal(signal.SIGSTOP)
    page.select_option("#planner-circle", "rrt")
    planner.finish(signal.SIGKILL)
    expect(health).to_have_text("/circle/planner is dead")
    expect(page.locator("#planner-circle")).to_have_text("no planner")
    expect(page.locator("#planner-circle")).to_be_disabled()
    controller.finish(signal.SIGKILL)
    expect(health).to_contain_text("Waiting for /circle/controller, which is dead")
    expect(page.locator("#nodes li", has_text="/circle/controller")).to_contain_text("dead, waited for")


@pytest.mark.parametrize(("kind", "awaited"), [("simulator", {"/test"}), ("player", set())])
def test_an_ended_simulator_is_awaited_but_not_the_player_of_a_log(monkeypatch, kind, awaited):
    monkeypatch.setattr(stall, "_STALL", 0)
    monitor = GraphMonitor()
    watch = stall.Stall(monitor, Roster())
    for packet in packets([("/nodes", NodeInfo(spec=NodeSpec(kind))), level(), state(5)]):
        monitor.add(packet)
        watch.add(packet)
    monitor.remove("/test")
    assert watch.awaited() == awaited


def test_a_viewer_that_starts_beside_a_breakpoint_names_the_node_and_calls_the_others(gf, page):
    planner = "--planner", f"{FAULTY}:Rolls"
    gf.start("launch", "circle", *planner, "planner.move:=break", "--without", "controller")
    gf.start("run", "controller", *planner).read_until("->")  # the debugger's line
    page.goto(viewer(gf))
    expect(page.locator("#health")).to_have_text("Waiting for /circle/controller")
    page.click("#pause")
    expect(page.locator("#pause")).to_have_text("Resume")
    expect(page.locator("#pause")).to_have_class("primary")


def test_the_crash_that_ends_a_launch_is_told_live_and_by_its_log(gf, page, view, tmp_path):
    launch = gf.start("launch", "circle", "--without", "planner", "--record", "run.mcap", *VIEW, PAUSED)
    page.goto(address(launch))
    expect(page.locator("#parameters")).to_contain_text("/circle/controller")
    expect(page.locator("#title")).to_have_text("circle · level 1")
    launch.nodes()["/circle/controller"].kill()
    launch.finish()
    cause = "/circle/controller died: its process was killed by SIGKILL"
    advice = "; to stop and start it by yourself, launch with --without controller"
    expect(page.locator("#health p")).to_have_text([cause + advice, "The viewer has stopped"])
    view(tmp_path / "run.mcap")
    expect(page.locator("#health")).to_have_text(f"At frame 0, {cause}")


def test_an_ending_is_marked_in_its_own_episode_or_not_at_all(page, view, tmp_path):
    def sent(sender, topic_and_message, *gone):
        topic, message = topic_and_message
        message.header = Header(sender, 1, 1, tuple(Event("left", each) for each in gone))
        return wire.Packet(topic, wire.encode(message), message, message.header)

    controller, old, new = "/circle/controller#c", "/simulator#1", "/simulator#2"
    with contextlib.closing(LogWriter(tmp_path / "run.mcap")) as log:
        log.write(
            sent(old, level(), "/circle/planner#before the recording"),
            sent(controller, ("/circle/status", Status(episode=1)), "/circle/planner#before the recording"),
            *(sent(old, state(frame)) for frame in range(8)),
            sent(new, level(2)),
            sent(new, state(0, 2)),
            sent(controller, ("/circle/status", Status(episode=2)), old),
        )
    view(tmp_path / "run.mcap")
    expect(page.locator("#marks .ending")).to_have_attribute("title", "frame 7: /simulator ended")
    page.select_option("#episode", "2")
    expect(page.locator("#scrub")).to_have_attribute("max", "0")
    expect(page.locator("#frame")).to_have_text("frame 0")
    expect(page.locator("#marks span")).to_have_count(0)
