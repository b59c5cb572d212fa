"""The plan that is drawn is the one that the controller says it is playing."""

import json

import pytest
from playwright.sync_api import expect

from geofriends.msgs.agent import Failure, Marker, Markers, PartnerRequest, Plan, Replan, Status
from geofriends.msgs.game import Clock, characters_of
from geofriends.nodes.viewer import feed
from geofriends.nodes.viewer.narrator import Narrator

from .pages import go_to, level, packets, pixels, state, write_log
from support import ROOT

RED, GREEN, BLUE = "#ff0000", "#00ff00", "#0000ff"
WHY = Failure("no_route", "the diamond is behind a wall, " * 6 + "and that is all")
COLOR_AT_CENTRE = """() => {
  const [...bytes] = stage.getContext("2d").getImageData(stage.width / 2, stage.height / 2, 1, 1).data;
  return "#" + bytes.slice(0, 3).map((byte) => byte.toString(16).padStart(2, "0")).join("");
}"""


def plan(frame, planner, color, failure=None, role="circle"):
    """Its picture is one big dot."""
    same = {"episode": 1, "frame": frame, "planner": planner}
    return [
        (f"/{role}/markers", Markers(**same, markers=[Marker("dot", "dots", [(640, 400)], color, 50)])),
        (f"/{role}/plan", Plan(**same, route=None if failure else {"type": "path"}, failure=failure)),
    ]


def play(frames, planner, plan_frame, *notes, role="circle"):
    """The notes are those of the first frame."""
    for frame in frames:
        status = Status(episode=1, frame=frame, planner=planner, follower=planner, plan_frame=plan_frame)
        status.notes = list(notes) if frame == frames[0] else []
        yield from (state(frame), (f"/{role}/status", status))


def hold(frame, characters):
    teleop = dict.fromkeys(characters, "none")
    return "/clock", Clock(
        episode=1, frame=frame, seconds=0, diamonds=0, score=0, paused=False, teleop=teleop
    )


def eventful_run(role):
    return [
        level(starts=dict.fromkeys(characters_of(role), (200, 720))),
        *plan(0, "rrt", RED, role=role),
        *play(range(10), "rrt", 0, "new plan from rrt", role=role),
        *plan(5, "racer", BLUE, role=role),  # in real time it comes, and is taken, long after its frame
        *play(range(10, 20), "rrt", 0, role=role),
        *play(range(20, 30), "racer", 5, "new plan from racer", role=role),
        *plan(30, "racer", GREEN, WHY, role=role),
        *play(range(30, 40), "racer", 5, f"no plan: {WHY}", role=role),
        *plan(35, "racer", GREEN, role=role),
        *play(range(40, 50), "", 5, "dropped a stale plan", role=role),
        (f"/{role}/replan", Replan(episode=1, frame=50, reason="it missed")),
        *plan(50, "racer", RED, role=role),
        *play([50], "racer", 50, "new plan from racer", role=role),
        *plan(50, "racer", BLUE, role=role),  # after a change while paused
        *plan(50, "racer", GREEN, WHY, role=role),
        *play(range(51, 55), "racer", 50, "new plan from racer", role=role),
        hold(55, ["circle"]),
        *play(range(55, 57), "racer", 50, role=role),
        hold(57, characters_of(role)),
        *play(range(57, 60), "racer", 50, "correction: to no effect", role=role),
    ]


@pytest.mark.parametrize("role", ["circle", "both"])
def test_swaps_failures_stale_plans_two_plans_on_a_frame_and_a_person(page, view, tmp_path, role):
    view(write_log(tmp_path / "run.mcap", eventful_run(role)))
    by_agent = {0: RED, 19: RED, 20: BLUE, 39: BLUE, 45: None, 50: RED, 51: BLUE}
    by_hand = {55: BLUE if role == "both" else None, 57: None}
    for frame, color in (by_agent | by_hand).items():
        go_to(page, frame)
        drawn = page.evaluate(COLOR_AT_CENTRE)
        assert (drawn if drawn in (RED, GREEN, BLUE) else None) == color, frame
    expect(page.locator("#marks .correction")).to_have_count(0)
    expect(page.locator("#agents .note")).to_be_empty()


def test_a_failed_replan_is_marked_apart_and_its_reason_is_shown_whole(page, view, tmp_path):
    view(write_log(tmp_path / "run.mcap", eventful_run("circle")))
    expect(page.locator("#marks .failure")).to_have_count(3)
    expect(page.locator("#marks .replan").first).to_have_attribute(
        "title", "frame 50: new plan from racer (it missed)"
    )
    go_to(page, 30)
    expect(page.locator("#events")).to_have_text(f"racer found no plan: {WHY}")
    note = page.locator("#agents .note")
    expect(note).to_contain_text(WHY.detail)
    assert note.evaluate("e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight")


def test_a_request_to_the_partner_is_drawn_at_its_mark(page, view, tmp_path):
    asking = Status(episode=1, request=PartnerRequest("Lie flat here", (640, 400)))
    view(write_log(tmp_path / "run.mcap", [level(), state(0), ("/circle/status", asking)]))
    go_to(page, 0)
    assert page.evaluate(COLOR_AT_CENTRE) == "#c92a2a"


def test_a_log_of_format_1_has_its_plan_drawn(page, view):
    view(ROOT / "tests/msgs/format_1.mcap")
    go_to(page, 1)
    before = pixels(page)
    page.get_by_label("tree", exact=True).uncheck()
    assert pixels(page) != before


def colors(entries):
    """Of the pictures that a tab is sent."""
    return [[each["color"] for each in value["markers"]] for kind, _, value in entries if kind == "Picture"]


def fed(sent):
    narrator, entries = Narrator(), feed.Feed()
    for packet in sent:
        for entry in narrator.add(packet):
            entries.add(entry)
    return [json.loads(entry) for entry in entries.since(0)[1]]


def test_a_late_tab_gets_the_plan_in_force_after_the_rest_is_forgotten(monkeypatch):
    monkeypatch.setattr(feed, "_KEPT_BYTES", 1000)
    entries = fed(packets(eventful_run("circle")))
    assert entries[0][0] == "Level"
    assert colors(entries) == [[BLUE]]


def test_a_status_may_overtake_its_plan():
    run = [level(), *plan(0, "rrt", RED), *play([0], "rrt", 0, "new plan from rrt")]
    start, markers, route, *played = packets(run)
    assert colors(fed([start, *played, markers, route])) == [[RED]]
