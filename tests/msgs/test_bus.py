"""The bus's faults, with real sockets and processes."""

import logging
import re
import signal
import sys
from pathlib import Path

import pytest

from geofriends.msgs import topics
from geofriends.msgs.agent import Plan
from geofriends.msgs.bus.bus import STARTING, Bus, Left
from geofriends.msgs.bus.directory import Directory
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import Action
from geofriends.msgs.graph import Request
from geofriends.msgs.topics import Topic
from geofriends.msgs.wire import Packet

ACTION = topics.ACTION.under("circle")
PYTHON = (sys.executable, "-c")
PUBLISHER = """
import sys
from geofriends.msgs import topics
from geofriends.msgs.bus.bus import Bus
from geofriends.msgs.game import Action

graph, lives, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
for life in range(lives):
    bus = Bus(graph, "/publisher", [topics.ACTION.under("circle")])
    bus.await_subscribers()
    for i in range(count):
        bus.publish("/circle/action", Action(frame=life * count + i, move="jump"))
    print("sent", flush=True)
    if sys.argv[4:]:
        while True:
            bus.receive(1)
    bus.close(linger=None)
"""


def frames(bus, count):
    got = []
    while len(got) < count:
        if isinstance(packet := bus.receive(), Packet):
            got.append(packet.message.frame)
    return got


def test_a_message_published_once_at_start_up_arrives_50_times_in_50(gf, graph):
    bus = gf.watch(ACTION).bus
    gf.start(PUBLISHER, graph, 50, 1, command=PYTHON)
    assert sorted(frames(bus, 50)) == list(range(50))


def test_a_latched_message_reaches_each_late_subscriber_once(gf):
    gf.node("simulator")
    first = gf.watch(topics.LEVEL)
    assert first.until(topics.LEVEL).episode == 1
    assert gf.watch(topics.LEVEL).until(topics.LEVEL).episode == 1
    gf("service", "call", "/simulator/reset")
    assert first.until(topics.LEVEL).episode == 2


def test_two_graphs_exchange_nothing(gf, graph):
    bus = gf.watch(ACTION).bus
    gf.start(PUBLISHER, "other", 1, 5, "stay", command=PYTHON).read_until("sent")
    gf.start(PUBLISHER, graph, 1, 1, command=PYTHON)
    received = []
    while not isinstance(got := bus.receive(), Left):
        received += [got.message.frame] if got else []
    assert received == [0]


def test_a_flooded_reliable_subscriber_gets_everything(gf, graph):
    bus = gf.watch(ACTION).bus
    gf.start(PUBLISHER, graph, 1, 60_000, command=PYTHON)
    assert frames(bus, 60_000) == list(range(60_000))


def test_a_stopped_echo_stalls_nothing_and_counts_what_it_skipped(gf, graph):
    echo = gf.start("topic", "echo", ACTION.name, "--field", "frame", "--json")
    echo.read_until("waiting for a publisher")
    publisher = gf.start(PUBLISHER, graph, 1, 60_000, "stay", command=PYTHON)
    lines = [echo.stdout.readline()]
    echo.send_signal(signal.SIGSTOP)
    publisher.read_until("sent")
    echo.send_signal(signal.SIGCONT)
    printed, skipped = 1, 0
    while printed + skipped < 60_000:
        lines.append(line := echo.stdout.readline())
        report = re.search(r"skipped (\d+) messages from /publisher", line)
        skipped, printed = (skipped + int(report[1]), printed) if report else (skipped, printed + 1)
    assert skipped > 0
    assert printed + skipped == 60_000


@pytest.mark.parametrize("connected", [True, False])
def test_what_a_publisher_sent_before_it_ended_is_received_or_counted(gf, graph, connected, caplog):
    bus = gf.watch(ACTION, lossy=True).bus
    publisher = gf.start(PUBLISHER, graph, 1, 30_000, command=PYTHON)
    received = len(frames(bus, 1 if connected else 0))
    publisher.finish()

    def skipped():
        return sum(map(int, re.findall(r"skipped (\d+) messages", caplog.text)))

    while received + skipped() < 30_000:
        received += isinstance(bus.receive(0.01), Packet)
    assert received + skipped() == 30_000
    assert skipped() > 0
    assert "abruptly" not in caplog.text
    bus.close()
    assert not list(Directory(graph).root.iterdir())


def test_a_topic_does_not_match_a_longer_name(graph):
    plan, longer = Topic("/plan", Plan), Topic("/planner", Action)
    with Bus(graph, "/a", [plan, longer]) as sender, Bus(graph, "/b", subscribes=[plan]) as receiver:
        while not sender.has_listener("/plan"):
            sender.receive(0.01)
        assert not sender.has_listener("/planner")
        sender.publish("/planner", Action(move="jump"))
        sender.publish("/plan", Plan(frame=7))
        assert frames(receiver, 1) == [7]


def test_a_second_node_of_a_name_is_refused_until_the_first_is_killed(gf):
    first = gf.node("controller")
    assert "/circle/controller is already running" in gf.refusal("run", "controller")
    first.finish(signal.SIGKILL)
    gf.node("controller")
    assert gf("node", "list").stdout == "/circle/controller\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("node", ["simulator", "planner", "controller", "recorder"])
def test_a_node_with_no_peers_ends_when_told_and_leaves_nothing(gf, graph, node, number):
    process = gf.node(node)
    assert "Traceback" not in process.finish(number)
    assert process.returncode == 0
    assert not list(Directory(graph).root.iterdir())


@pytest.mark.parametrize(
    "payload",
    [b"", b"\xc1", b"\x91" * 5000, b"\x81\xa4move\xa3fly", b"\x81\xa4move\xa4jump"],
    ids=["empty", "not msgpack", "nested", "no such move", "no header"],
)
def test_a_malformed_message_is_reported_and_dropped(graph, payload, caplog):
    with Bus(graph, "/a", [ACTION]) as sender, Bus(graph, "/b", subscribes=[ACTION]) as receiver:
        while not sender.has_listener(ACTION.name):
            sender.receive(0.01)
        sender._reliable.socket.send(b"/circle/action\0" + payload)
        sender.publish(ACTION.name, Action(frame=7, move="jump"))
        with caplog.at_level(logging.WARNING):
            assert frames(receiver, 1) == [7]
    assert "dropped a malformed message on /circle/action" in caplog.text


def test_a_folder_that_others_can_enter_is_refused(graph):
    Path(Directory(graph).root).chmod(0o755)
    with pytest.raises(UserError, match="closed to others"):
        Bus(graph, "/a")


def test_a_held_node_answers_only_once_its_caller_can_hear(gf, graph):
    requests, replies = topics.REQUEST.under("/simulator"), topics.REPLY.under("/simulator")
    # A caller's two halves, so that the one that listens can be slow to connect to a new node.
    with (
        Bus(graph, STARTING),
        Bus(graph, "/asks", [requests]) as asks,
        Bus(graph, "/hears", [], [replies]) as hears,
    ):
        gf.start("run", "simulator")
        while not asks.has_listener(requests.name):
            asks.receive()
        asks.publish(requests.name, Request(id="1", service="get_parameter", arguments={"name": "speed"}))
        asks.receive(0.5)  # time enough to answer too early
        while not isinstance(packet := hears.receive(), Packet):
            pass
    assert packet.message.id == "1"
