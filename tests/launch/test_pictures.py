"""What a picture says about a run, and whether it can be read."""

import unicodedata
from itertools import combinations, product
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace
from PIL import Image, ImageColor

from geofriends.launch.draw import symbols
from geofriends.launch.draw.figure import Figure, chosen_layers, layers_of
from geofriends.launch.draw.formats import save
from geofriends.launch.draw.sources import planned, recorded
from geofriends.msgs import topics, wire
from geofriends.msgs.agent import Failure, Marker, Markers, Offer, Plan, Replan, Status
from geofriends.msgs.game import Circle, Clock, Level, Rectangle, State, Teleop
from geofriends.msgs.graph import NodeSpec
from geofriends.msgs.log.plans import PlanHistory
from geofriends.msgs.log.reader import Log
from geofriends.msgs.log.writer import LogWriter
from geofriends.msgs.message import Event, Header
from geofriends.nodes.runtime.local import LocalGraph
from geofriends.sim.render.lettering import font
from geofriends.sim.render.picture import COLORS, picture
from geofriends.sim.render.raster import rasterize
from geofriends.sim.render.shapes import Disc, Line, Polygon, Text
from geofriends.sim.render.svg import to_svg

from support import EXAMPLES, write_world

PATH = {"type": "path", "points": [{"x": 1200, "y": 720}]}
LEVEL = Level(world="w", starts={"circle": (100, 720)}, diamonds=((600, 300), (900, 300)), time_limit=9)


class Recording:
    """A real controller in real time. The test is its simulator, its planner and its recorder."""

    def __init__(self, path):
        self.path, self.episode, self.packets = path, 0, []
        self.graph = LocalGraph([NodeSpec("controller", "circle")], self.keep)
        self.send(topics.OFFER.under("circle"), Offer())
        self.begin()

    def keep(self, topic, message):
        self.packets.append(wire.Packet(topic, wire.encode(message), message, message.header))

    def send(self, topic, message):
        self.graph.publish(topic, message)
        self.graph.run()

    def begin(self):
        self.episode, self.frame = self.episode + 1, -1
        fields = {name: getattr(LEVEL, name) for name in ("world", "starts", "diamonds", "time_limit")}
        self.send(topics.LEVEL, Level(episode=self.episode, **fields))
        self.play_to(0)

    def play_to(self, last, over=False):
        for self.frame in range(self.frame + 1, last + 1):  # noqa: B020
            state = State(episode=self.episode, frame=self.frame, seconds=self.frame / 100)
            state.circle, state.caught = Circle(100 + 2 * self.frame, 720, 200), (self.frame > 5, False)
            state.over = over and self.frame == last
            self.send(topics.STATE, state)

    def plan(self, label, planner="first", frame=None, **fields):
        """With one marker, whose label tells it from the others."""
        name = {"episode": self.episode, "frame": self.frame if frame is None else frame, "planner": planner}
        marker = Marker("goal", "dots", [(400, 400)], labels=[label])
        self.send(topics.MARKERS.under("circle"), Markers(markers=[marker], **name))
        self.send(topics.PLAN.under("circle"), Plan(**name, **{"route": PATH} | fields))

    def fail(self, label, **fields):
        self.plan(label, route=None, failure=Failure("no_route"), **fields)

    def hold(self, move):
        self.send(topics.TELEOP.under("circle"), Teleop(move=move))

    def run(self, episode=1, without=()):
        writer = LogWriter(self.path, overwrite=True)
        writer.write(*(packet for packet in self.packets if packet.topic not in without))
        writer.close()
        return recorded(Log(self.path), episode)


@pytest.fixture
def tape(tmp_path):
    return Recording(tmp_path / "run.mcap")


def figure(run, **layers):
    return Figure(run, chosen_layers(run, **layers), 20)


def texts(drawn):
    return [shape.text for shape in drawn.shapes if isinstance(shape, Text)]


def labels(drawn):
    return [shape.text for shape in drawn.shapes if isinstance(shape, Text) and shape.centered]


def caption(drawn):
    return next(text for text in texts(drawn) if "level" in text)


def test_a_swap_shows_from_the_frame_on_which_the_controller_took_the_plan(tape):
    tape.plan("A")
    tape.play_to(50)
    tape.plan("B", "second", frame=10)  # it was asked for on frame 10, and took long
    tape.play_to(80)
    drawn = figure(tape.run())
    assert (labels(drawn.moment(50)), labels(drawn.moment(51))) == (["A"], ["B", "second from 0.5 s"])
    assert "| first |" in caption(drawn.moment(50))
    assert "| first, then second |" in caption(drawn.moment(51))
    assert {"A", "B", "change of planner", "first's goal", "second's goal"} <= set(texts(drawn.summary()))


@pytest.mark.parametrize("without", [(), ["/circle/status"]], ids=["statuses", "no statuses"])
def test_a_failed_plan_is_marked_and_erases_nothing(tape, without):
    tape.plan("A")
    tape.fail("B", frame=0)
    tape.play_to(20)
    tape.fail("C", planner="second")
    tape.play_to(40)
    drawn = figure(tape.run(without=without))
    assert [labels(each) for each in (drawn.moment(10), drawn.moment(40), drawn.summary())] == [["A"]] * 3
    assert "failed plan" in texts(drawn.summary())
    assert not {"replan", "change of planner"} & set(texts(drawn.summary()))
    assert "second" not in caption(drawn.summary())
    tape.plan("D")
    tape.fail("E")  # for the same frame, and before the controller has taken D
    tape.play_to(50)
    assert labels(figure(tape.run(without=without)).moment(50)) == ["D"]


def test_a_dropped_plan_is_never_drawn(tape):
    tape.plan("A")
    tape.play_to(20)
    tape.plan("B", "second", start=(900, 720))
    tape.play_to(30)
    tape.plan("C")
    tape.play_to(40)
    drawn = figure(tape.run())
    assert [labels(drawn.moment(frame)) for frame in (20, 25, 35)] == [["A"], [], ["C"]]
    assert labels(drawn.summary()) == ["A"]
    assert {"dropped plan", "replan", "first's goal (first plan)"} <= set(texts(drawn.summary()))


def test_a_summary_is_drawn_over_the_first_plan_that_was_played(tape):
    tape.fail("A")
    tape.play_to(30)
    assert "first found no plan" in caption(figure(tape.run()).summary())
    tape.plan("B")
    tape.play_to(40)
    assert labels(figure(tape.run()).summary()) == ["B"]


def test_a_plan_that_was_recorded_before_the_controller_heard_it_is_still_found():
    history = PlanHistory()
    for frame in (0, 10, 20):
        history.add(Markers(frame=frame, planner="p", markers=[Marker(str(frame), "dots", [])]))
        history.add(Plan(frame=frame, planner="p", route=PATH))
    history.add(Status(frame=15, planner="p", follower="pid", plan_frame=0))
    history.add(Status(frame=21, notes=["dropped a stale plan"]))
    history.add(Status(frame=22, planner="p", follower="pid", plan_frame=20))
    layers = [[each.layer for each in history.stint_at(frame).markers] for frame in (15, 21, 22)]
    assert layers == [["0"], [], ["20"]]


def test_each_kind_of_change_has_a_shape_of_its_own_in_black_and_white():
    def inked(symbol):
        drawn = picture(LEVEL)
        drawn.shapes += symbol((300, 300), 20)
        return rasterize(drawn, smooth=1).crop((280, 280, 320, 320)).convert("L").point(lambda v: v < 128)

    assert len({inked(symbol).tobytes() for _, symbol in symbols.CHANGES.values()}) == 4


def test_a_persons_moves_are_not_credited_to_the_planner(tape):
    tape.plan("A")
    tape.play_to(20)
    tape.hold("roll_right")
    tape.play_to(40)
    drawn = figure(tape.run())
    assert "| first |" in caption(drawn.moment(19))
    assert "| first, then a person |" in caption(drawn.summary())
    assert (labels(drawn.moment(19)), labels(drawn.moment(30))) == (["A"], [])
    trail, _ = (s for s in drawn.summary().shapes if isinstance(s, Line) and s.color == symbols.BY_HAND)
    assert (trail.points[0], trail.points[-1]) == ((140, 720), (180, 720))

    tape.begin()  # the person still has the circle
    tape.plan("B")
    tape.play_to(20)
    summary = figure(tape.run(2)).summary()
    assert ("| a person |" in caption(summary), labels(summary)) == (True, [])
    tape.hold(None)
    tape.play_to(40)
    assert "| a person, then first |" in caption(figure(tape.run(2)).summary())


def test_a_person_whose_viewer_has_died_plays_no_more(tape):
    tape.hold("jump")
    tape.plan("A")
    tape.play_to(20)
    tape.keep("/circle/offer", Offer(header=Header("/simulator", 1, 0, (Event("left", "/outside"),))))
    tape.play_to(40)
    assert "| a person, then first |" in caption(figure(tape.run()).summary())


def test_a_new_simulator_begins_with_the_agent_playing(tape):
    tape.hold("jump")
    tape.begin()
    level = next(each for each in reversed(tape.packets) if each.topic == "/level")
    level.message.header = Header("/simulator#new", 1, 0)
    tape.packets[tape.packets.index(level)] = level._replace(payload=wire.encode(level.message))
    tape.plan("A")
    tape.play_to(20)
    assert "| first |" in caption(figure(tape.run(2)).summary())


def test_a_person_plays_from_the_frame_that_the_clock_gives(tape):
    def tick(**teleop):
        tape.send(topics.CLOCK, Clock(seconds=0, diamonds=0, score=0, paused=False, teleop=teleop))

    tick()
    tape.hold("jump")  # which reaches the simulator late
    tape.play_to(3)
    tick(circle="jump")
    tape.play_to(5)
    assert tape.run().by_hand["circle"] == {3, 4}


def test_a_person_who_partners_an_agent_is_named_with_the_character():
    run = planned("both", 2, "rrt+rrt", 0, {})
    run.states.append(State(frame=1, circle=Circle(9, 9), rectangle=Rectangle(9, 9)))
    run.by_hand["rectangle"].add(0)
    assert run.caption(run.states[-1]) == "both, level 2 | circle: rrt; rectangle: a person"


def test_a_summary_shows_the_missed_diamonds_and_the_end(tape):
    tape.plan("A")
    tape.play_to(99)
    unfinished = figure(tape.run()).summary()
    assert "unfinished" in caption(unfinished)
    assert "missed diamond" not in texts(unfinished)
    tape.play_to(100, over=True)
    summary = figure(tape.run()).summary()
    assert {"start", "end", "circle's trail", "caught diamond", "missed diamond"} <= set(texts(summary))
    image = rasterize(summary)
    caught, missed, ring, no_ring, end, start = (
        "#" + bytes(image.getpixel(at)).hex()
        for at in ((600, 300), (900, 300), (946, 300), (646, 300), (300, 700), (100, 700))
    )
    assert (missed, ring, no_ring, end) == (COLORS["diamond"], symbols.RED, COLORS["sky"], COLORS["circle"])
    assert caught not in (missed, COLORS["sky"])
    assert start not in (end, COLORS["sky"])


def test_every_layer_is_listed_and_can_be_switched_off(gf, tmp_path):
    gf.play("circle", "--planner", "rrt", "--record", "run.mcap")
    run = recorded(Log(tmp_path / "run.mcap"), 1)
    run.plans["circle"].setbacks.append((1, "failed"))
    names = list(layers_of(run))
    assert names == ["tree", "path", "landing", "trail", "start", "replans", "labels", "key", "caption"]
    listed = gf("draw", "run.mcap", "--list-layers").stdout.splitlines()[1:]
    assert [line.split()[0] for line in listed] == names
    flight = next(status.frame for status in run.plans["circle"].statuses if status.markers)

    def drawn(*hidden):
        shown = figure(run, hidden=hidden)
        return shown.summary().shapes + shown.moment(flight).shapes

    for name in set(names) - {"key"}:
        assert len(drawn("key", name)) < len(drawn("key")) < len(drawn()), name
    assert not [each for each in drawn(*names) if isinstance(each, Text | Line)]
    assert chosen_layers(run, only=["path"], hidden=["key"]) == set(names) - {"tree", "landing", "key"}

    gf("draw", "run.mcap", "--hide", "key", "--frame", flight, "-o", "a.png")
    assert Image.open(tmp_path / "a.png").size == (1280, 800)
    assert "did you mean 'trail'" in gf.refusal("draw", "run.mcap", "--hide", "trial", "-o", "b.png")
    assert "no frame 99999" in gf.refusal("draw", "run.mcap", "--frame", 99999, "-o", "b.png")


def test_a_planner_that_fails_is_not_said_to_have_a_plan(tmp_path):
    world = write_world(tmp_path / "w.xml", circle=(200, 720), diamonds=[(600, 100)])
    run = planned(world, 1, f"{EXAMPLES / 'nearest.py'}:Nearest", 0, {})
    assert caption(figure(run).summary()) == "w, level 1 | nearest found no plan"


def test_an_animations_labels_are_large_and_stay_where_they_are(tape, tmp_path):
    tape.plan("HHHH")
    tape.play_to(40)
    run = tape.run()
    save(run, tmp_path / "a.gif", {"goal", "labels"})
    gif, boxes = Image.open(tmp_path / "a.gif"), set()
    for frame in range(gif.n_frames):
        gif.seek(frame)
        boxes.add(gif.convert("L").crop((100, 200, 340, 300)).point(lambda v: v > 250).getbbox())
    ((_, top, _, bottom),) = boxes
    assert bottom - top > gif.height / 25


@pytest.mark.parametrize("size", [20, 30])
def test_labels_overlap_neither_each_other_nor_the_edge(size):
    run = planned("rectangle", 8, "opu-scom", 0, {})
    (stint,) = run.plans["rectangle"].stints
    stint.markers.append(Marker("orders", "dots", [(1270, 790)] * 3, labels=["in the corner"] * 3))
    boxes = []
    for text in Figure(run, {"orders", "labels"}, size).summary().shapes:
        if isinstance(text, Text):
            left, top, right, bottom = font(size).getbbox(text.text, anchor="ms")
            boxes.append((text.at[0] + left, text.baseline + top, text.at[0] + right, text.baseline + bottom))
    assert len(boxes) == sum(len(marker.labels) for marker in stint.markers) > 20
    assert all(left > 0 and top > 0 and right < 1280 and bottom < 800 for left, top, right, bottom in boxes)
    for a, b in combinations(boxes, 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]


def test_a_crowd_of_labels_is_thinned_and_keeps_its_dots():
    drawn = picture(LEVEL, markers=[Marker("many", "dots", [(400, 400)] * 2000, labels=["a label"] * 2000)])
    assert 10 < len(labels(drawn)) < 100
    assert sum(isinstance(shape, Disc) for shape in drawn.shapes) > 2000


def test_no_text_in_an_svg_has_a_stroke_that_could_be_painted_over_it():
    svg = to_svg(picture(LEVEL, markers=[Marker("goal", "dots", [(400, 400)], labels=["A"])], caption="B"))
    elements = list(ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text"))
    assert [(each.text, each.get("stroke")) for each in elements] == [("A", None), ("B", None)]


def test_a_faint_colour_in_an_svg_is_also_given_as_imagemagick_reads_it():
    svg = to_svg(picture(LEVEL, State(caught=(True, False))))
    (caught,) = (each.attrib for each in ElementTree.fromstring(svg) if "style" in each.attrib)
    assert (caught["style"], caught["fill"]) == ("fill:#8d3fd1;fill-opacity:0.19", "rgba(141,63,209,0.19)")
    assert list(caught).index("style") < list(caught).index("fill")


def test_accented_greek_and_cyrillic_letters_are_drawn():
    def drawn(text):
        return rasterize(picture(LEVEL, caption=text), 0.5, smooth=1).crop((0, 0, 100, 20)).tobytes()

    letters = "ãÜŁóźΩλЖя中"  # the font lacks the last, and draws a box
    assert len(set(map(drawn, letters))) == len(letters)
    assert drawn(unicodedata.normalize("NFD", "João")) == drawn("João")


def test_an_animations_labels_hide_no_ledge_and_no_character_and_its_key_explains_their_letters():
    run = planned("circle", 3, "rrt", 0, {})
    run.states.append(replace(run.states[0], frame=1))
    drawn, _ = Figure(run, chosen_layers(run), 30).moments(run.states)
    plates = [
        each.points
        for each in drawn.shapes
        if isinstance(each, Polygon) and each.fill == "#ffffff" and each.outline
    ]
    assert len(plates) == len(labels(drawn)) >= 5
    for ((left, top), _, (right, bottom), _), ledge in product(plates, run.level.obstacles):
        assert not (left < ledge.right and ledge.x < right and top < ledge.y < bottom)
    assert {label.split()[1] for label in labels(drawn)} == {
        text.split(":")[0] for text in texts(drawn) if ":" in text
    }
    assert "TP: turning point" in texts(drawn)

    (left, top), _, (right, bottom), _ = plates[0]
    under = replace(run.states[0], circle=Circle((left + right) / 2, (top + bottom) / 2))
    passing, _ = Figure(run, chosen_layers(run), 30).moments([under, under])
    assert rasterize(passing).getpixel((under.circle.x, under.circle.y)) == ImageColor.getrgb(
        COLORS["circle"]
    )


@pytest.mark.parametrize(
    ("reason", "places"),
    [
        ("the rectangle is stuck", {900}),
        ("the circle is off the rectangle", {100}),
        ("no leap works", {100, 900}),
    ],
)
def test_a_teams_replan_is_marked_on_the_character_that_caused_it(tmp_path, reason, places):
    sent = [("/level", replace(LEVEL, starts={"circle": (100, 720), "rectangle": (900, 710)}))]
    for frame in (0, 1):
        bodies = {"circle": Circle(100, 720), "rectangle": Rectangle(900, 710)}
        sent += [
            ("/state", State(frame=frame, caught=(False, False), **bodies)),
            ("/both/replan", Replan(frame=frame, reason=reason)),
            ("/both/plan", Plan(frame=frame, planner="team", route=PATH)),
        ]
    writer = LogWriter(tmp_path / "run.mcap")
    for number, (topic, message) in enumerate(sent, 1):
        message.header = Header("/test", number, number)
        writer.write(wire.Packet(topic, wire.encode(message), message, message.header))
    writer.close()
    drawn = figure(recorded(Log(tmp_path / "run.mcap"), 1), hidden=["key"]).summary()
    assert {
        each.center[0] for each in drawn.shapes if isinstance(each, Disc) and each.fill == "#ffffff"
    } == places


def test_a_grid_is_numbered_in_the_level_files_coordinates(gf, tmp_path):
    gf("draw", "circle", "--grid", "-o", "grid.svg")
    shapes = list(ElementTree.parse(tmp_path / "grid.svg").getroot())
    assert {each.get("x") for each in shapes if each.text == "700"} == {"700.0", "20.0"}
    assert {"700.0,40.0 700.0,760.0", "40.0,700.0 1240.0,700.0"} <= {each.get("points") for each in shapes}
