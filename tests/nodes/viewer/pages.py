"""What the viewer's tests share."""

import contextlib

from playwright.sync_api import expect

from geofriends.msgs import wire
from geofriends.msgs.game import Circle, Level, Rectangle, State
from geofriends.msgs.log.writer import LogWriter
from geofriends.msgs.message import Header

VIEW = ("--view", "viewer.browser:=false")
PATIENT = "viewer.lifespan:=90"  # so that a loaded machine drops no click
PAUSED = "simulator.paused:=true"


def address(process):
    return process.read_until("watch at").split()[-1]


def viewer(gf, *words):
    return address(gf.start("run", "viewer", "-p", "browser:=false", "-p", "lifespan:=90", *words))


def pixels(page):
    """The stage after the next animation frame."""
    return page.evaluate("new Promise(requestAnimationFrame).then(() => stage.toDataURL())")


def go_to(page, frame):
    expect(page.locator("#frame")).to_contain_text("frame")
    page.fill("#scrub", str(frame))
    expect(page.locator("#frame")).to_have_text(f"frame {frame}")


def level(episode=1, **fields):
    usual = {"world": "w", "starts": {"circle": (200, 720)}, "diamonds": ((1000, 720),), "time_limit": 30}
    return "/level", Level(episode=episode, **usual | fields)


def state(frame, episode=1, **fields):
    bodies = {"circle": Circle(200 + frame % 500, 720, vx=100), "rectangle": Rectangle(900, 710)}
    usual = {"seconds": frame / 100, "caught": (False,), **bodies}
    return "/state", State(episode=episode, frame=frame, **usual | fields)


def packets(messages):
    """Of (topic, message) pairs, sent in this order."""
    for number, (topic, message) in enumerate(messages, 1):
        message.header = Header("/test", number, number)
        yield wire.Packet(topic, wire.encode(message), message, message.header)


def write_log(path, messages):
    with contextlib.closing(LogWriter(path)) as log:
        log.write(*packets(messages))
    return path
