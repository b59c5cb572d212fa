"""The drawing of the graph, and what users bring to it: their own nodes, remaps and text."""

import itertools
import re
import sys

from playwright.sync_api import expect

from geofriends.launch.graph.runs import local_graph
from geofriends.msgs.game import CHARACTERS

from .pages import PAUSED, VIEW, address, viewer
from support import EXAMPLES, FAULTY, ROOT, recording


def edge(page, source, target):
    return page.locator("#graph .edge title", has_text=re.compile(f"^{source} → {target}$")).first


def test_two_agents_are_drawn_readably(page, view, tmp_path):
    graph = local_graph("both", 1, dict.fromkeys(CHARACTERS, f"{FAULTY}:GivesUp"))
    with recording(graph, tmp_path / "run.mcap"):
        graph.call("/simulator", "pause")
    view(tmp_path / "run.mcap")
    page.click("#show-graph")
    expect(page.locator("#graph .node", has_text="/simulator")).to_be_visible()
    for who in CHARACTERS:
        loop = (
            "/simulator",
            "/level",
            f"/{who}/planner",
            f"/{who}/plan",
            f"/{who}/controller",
            f"/{who}/action",
        )
        for source, target in itertools.pairwise((*loop, "/simulator")):
            expect(edge(page, source, target)).to_be_attached()
    boxes = page.locator("#graph g").evaluate_all("all => all.map((g) => g.getBoundingClientRect().toJSON())")
    for a, b in itertools.combinations(boxes, 2):
        assert (
            a["right"] < b["left"]
            or b["right"] < a["left"]
            or a["bottom"] < b["top"]
            or b["bottom"] < a["top"]
        )
    assert page.evaluate("graph.getScreenCTM().a") * 12 >= 10  # the letters' size in px


def test_an_old_log_has_the_edges_that_its_messages_took(page, view):
    view(ROOT / "tests/msgs/format_1.mcap")
    expect(edge(page, "/simulator", "/state")).to_be_attached()
    expect(edge(page, "/state", r"/\w+/controller")).to_be_attached()


def test_an_agent_is_found_under_remapped_topics_and_a_users_node_is_drawn(gf, page):
    def remaps(*names):
        return [word for name in names for word in ("--remap", f"/circle/{name}:=/mine_{name}")]

    gf.node("simulator", *remaps("action"))
    gf.node("controller", *remaps("action", "status", "plan"))
    page.goto(viewer(gf))
    expect(page.locator("#nodes li", has_text="/circle/planner")).to_contain_text("waited for")
    expect(page.locator("#graph .unfed", has_text="/mine_plan")).to_be_attached()
    gf.node("planner", *remaps("plan", "markers"))
    expect(page.locator("#agent-circle h2")).to_contain_text("rrt")
    expect(page.get_by_label("tree", exact=True)).to_be_visible()
    expect(edge(page, "/mine_plan", "/circle/controller")).to_be_attached()
    expect(page.locator("#graph .topic", has_text="/mine_action")).to_have_text(re.compile(r"[1-9][\d.]* Hz"))
    gf.start(EXAMPLES / "chaser.py", "-r", "/circle/action:=/advice", command=[sys.executable])
    expect(edge(page, "/state", "/chaser")).to_be_attached()
    expect(edge(page, "/chaser", "/advice")).to_be_attached()


def test_a_users_markers_are_drawn_and_their_text_stays_text(gf, page, tmp_path):
    markup = "<b>bold</b> <img src=x>"
    level = (EXAMPLES / "flat.xml").read_text()
    (tmp_path / "w.xml").write_text(re.sub('value="A[^"]*"', f'value="{markup.replace("<", "&lt;")}"', level))
    words = ["--world", "w.xml", "--planner", f"{EXAMPLES}/nearest.py:Nearest", PAUSED]
    page.goto(address(gf.start("launch", "circle", *words, *VIEW)))
    expect(page.locator("#description")).to_have_text(markup)
    expect(page.get_by_label("stops", exact=True)).to_be_checked()
