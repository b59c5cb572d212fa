import asyncio
import functools
import re
import signal
import sys
import threading
import types

import numpy as np
import pytest

from geofriends.launch.own_node import Message, OwnNode, UserError, spin
from geofriends.msgs import topics
from geofriends.msgs.game import Action, State
from geofriends.msgs.graph import NodeSpec
from geofriends.msgs.message import Custom
from geofriends.msgs.topics import Topic
from geofriends.nodes.runtime.host import Host

from support import EXAMPLES, ROOT, messages

PAGE = (ROOT / "docs" / "nodes.md").read_text("utf-8")
CHASER, TALKER = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
PYTHON = (sys.executable,)


def test_the_example_wins_from_its_launch_file_with_the_launchs_parameters(gf, tmp_path):
    assert (EXAMPLES / "chaser.py").read_text().endswith(CHASER)
    assert (EXAMPLES / "chaser.toml").read_text().endswith(PAGE.split("```toml\n")[1].split("```")[0])
    (tmp_path / "p.yaml").write_text("/chaser: {ros__parameters: {gain: 0.7}}")
    assert gf.play(EXAMPLES / "chaser.toml", "--params-file", "p.yaml", "--record", "run.mcap")["completed"]
    nodes = {each["spec"]["kind"]: each["parameters"] for each in messages(tmp_path / "run.mcap", "/nodes")}
    assert nodes["chaser"] == {"gain": 0.7}


def test_the_example_alone_has_its_parameter_and_its_service(gf):
    watcher = gf.watch(actions := Topic("/moves", Action))
    words = "-p", "gain:=-1", "-r", "/circle/action:=/moves", "-r", "__node:=other"
    node = gf.start(EXAMPLES / "chaser.py", *words, command=PYTHON)
    gf.start("run", "simulator", "--world", EXAMPLES / "flat.xml")
    assert watcher.until(actions).move == "roll_left"
    assert gf.call("/other", "target") == [700, 720]
    gf.call("/other", "set_parameter", name="gain", value="1")
    gf.call("/simulator", "reset")
    assert watcher.until(actions).move == "roll_right"
    assert "Traceback" not in node.finish(signal.SIGINT)
    assert node.returncode == 0


def test_a_timer_a_type_of_ones_own_and_a_call_to_another_node(gf, tmp_path):
    caller = """
from geofriends.launch.own_node import OwnNode, spin

class Caller(OwnNode):
    def setup(self):
        self.create_service("ask", lambda what: self.call(f"/talker/{what}"))

spin(Caller)
"""
    watcher = gf.watch(counts := Topic("/count", Custom))
    gf.start("-c", TALKER.replace("0.5", "0.01"), command=PYTHON)
    second = gf.start("-c", caller, command=PYTHON)
    assert [watcher.until(counts).fields["value"] for _ in range(3)] == [1, 2, 3]
    second.read_until("running in the graph")
    assert gf.call("/caller", "ask", what="list_parameters") == []
    with pytest.raises(UserError, match="/talker: no service named 'sing'"):
        gf.call("/caller", "ask", what="sing")


class Once(OwnNode):
    def setup(self):
        self.create_timer(0.01, self.ring)

    def ring(self):
        print(f"{self.name} rang")
        self.finished = True


def test_spin_returns_in_a_notebook_and_leaves_its_signals_as_they_were(graph, monkeypatch, capsys):
    class Interrupted(Once):
        def ring(self):
            signal.raise_signal(signal.SIGINT)

    async def cell():
        before = signal.getsignal(signal.SIGINT)
        spin(Interrupted)
        spin(Once)
        spin(Once, ["-r", "__node:=again"])
        assert signal.getsignal(signal.SIGINT) == before

    monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    monkeypatch.setattr(sys, "argv", ["ipykernel_launcher.py", "-f", "kernel-1.json"])
    asyncio.run(cell())
    assert capsys.readouterr().out == "/once rang\n/again rang\n"


def test_spin_runs_in_a_thread_of_a_program_with_options_of_its_own(graph, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["mine.py", "--epochs", "3", "-r", "__node:=aside"])
    thread = threading.Thread(target=spin, args=[Once])
    thread.start()
    thread.join()
    assert capsys.readouterr().out == "/aside rang\n"


class Plan(Message):
    pass


class Waits:
    async def __call__(self, *_):
        pass


def test_an_async_hook_is_refused_and_so_is_a_coroutine_from_a_lambda():
    with pytest.raises(UserError, match="is async"):
        type("Mine", (OwnNode,), {"start": Waits.__call__})(NodeSpec("mine"), "test")
    node = OwnNode(NodeSpec("mine"), "test")
    node.create_service("nap", lambda: asyncio.sleep(1))
    with pytest.raises(UserError, match="sleep is async"):
        node.services["nap"]()


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda node: node.create_publisher("/a", Action), "give the type first"),
        (lambda node: node.create_publisher(Action, "/state"), "/state carries State"),
        (lambda node: node.create_publisher(Plan, "/mine"), "give yours another name"),
        (lambda node: node.create_publisher(Action, "/a").publish(Action(move="none")), "in start"),
        (lambda node: [node.create_subscription(State, "state", print) for _ in "ab"], "already subscribes"),
        (lambda node: node.create_service("get_parameter", print), "not taken"),
        (lambda node: node.create_timer(0, print), "positive number"),
        (lambda node: node.create_timer(1, functools.partial(asyncio.sleep, 1)), "is async"),
        (lambda node: node.create_subscription(State, "/state", Waits()), "is async"),
        (lambda node: node.create_service("nap", asyncio.sleep), "sleep is async"),
    ],
)
def test_a_mistake_in_setup_is_named(mistake, cause):
    with pytest.raises(UserError, match=cause):
        mistake(OwnNode(NodeSpec("mine"), "test"))


def test_a_constructor_in_the_manner_of_rclpy_is_told_what_to_write():
    class Talker(OwnNode):
        def __init__(self):
            super().__init__("talker")

    with pytest.raises(SystemExit, match="write `setup`"):
        spin(Talker)


def test_a_message_is_checked_where_it_is_published():
    node, sent = OwnNode(NodeSpec("mine"), "test"), []
    actions = node.create_publisher(Action, topics.ACTION.under("circle").name)
    Host(node, "/mine#1").send = lambda _, message: sent.append(message)
    actions.publish(Action(frame=np.int64(3), move="jump"))
    assert type(sent[0].frame) is int
    with pytest.raises(ValueError, match="'left'"):
        actions.publish(Action(move="left"))
    with pytest.raises(UserError, match="in setup"):
        node.create_timer(1, print)
