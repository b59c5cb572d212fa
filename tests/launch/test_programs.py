"""A launch waits for its programs, and lets them finish."""

import json
import signal

import psutil
import pytest

from support import EXAMPLES, all_ended, messages, write_world

LISTENER = """
import time
from geofriends.launch.own_node import Message, OwnNode, spin
from geofriends.msgs.game import Result, State

class Seen(Message, kw_only=True):
    what: str
    frame: str = "map"  # as in ROS

class Listener(OwnNode):
    def setup(self):
        self.seen = self.create_publisher(Seen, "/seen")
        self.create_subscription(State, "/state", self.on_state)
        self.create_subscription(Result, "/result", self.on_result)

    def on_state(self, state):
        time.sleep(0.01)
        self.seen.publish(Seen(what=str(state.frame)))

    def on_result(self, result):
        self.seen.publish(Seen(what="result"))
"""
WRITER = """
class Writer(OwnNode):
    def setup(self):
        time.sleep(1)  # as a slow import does
        self.lines = []
        self.create_subscription(Seen, "/seen", lambda seen: (time.sleep(0.02), self.lines.append(seen.what)))

    def stop(self):
        print("wrote", *self.lines)

spin(Writer)
"""
CALLER = """
class Caller(Listener):
    def start(self):
        self.seen.publish(Seen(what="start"))
        print("speed", self.call("/simulator/get_parameter", name="speed"))

spin(Caller)
"""
LOGGER = """
import threading

class Logger(OwnNode):
    def setup(self):
        self.lines = []
        self.create_subscription(State, "/state", lambda state: self.lines.append(state.frame))
        self.create_subscription(Result, "/result", lambda _: self.lines.append("result"))

    def start(self):
        print("started")

    def stop(self):
        time.sleep(1)
        print("wrote", *self.lines)
"""
ASKS_FIRST = """
class AsksFirst(Logger):
    def setup(self):
        self.call("/simulator/set_parameter", name="speed", value=50)
        print("gain", self.call("/chaser/get_parameter", name="gain"))
        time.sleep(1)
        super().setup()

spin(AsksFirst)
"""
IN_THREAD = """
thread = threading.Thread(target=spin, args=[Logger])
thread.start()
thread.join()
print("joined")
"""
EVERYTHING = f"wrote {' '.join(map(str, range(51)))} result\n"


def launch_file(folder, **programs):
    """Half a second of play by the example's chaser, with these programs in Python."""
    world = write_world(folder / "w.xml", circle=(400, 720), time_limit=0.5)
    text = f'[[node]]\nkind = "simulator"\nparameters = {{ world = "{world}", speed = "max" }}\n'
    commands = {name: ["python", "-c", code] for name, code in programs.items()}
    for name, command in (commands | {"chaser": ["python", str(EXAMPLES / "chaser.py")]}).items():
        text += f'[[program]]\nname = "/{name}"\ncommand = {json.dumps(command)}\n'
    (folder / "run.toml").write_text(text)
    return "run.toml"


def test_slow_programs_in_a_chain_get_every_frame_and_the_result(gf, tmp_path):
    said = gf("launch", launch_file(tmp_path, writer=LISTENER + WRITER, caller=LISTENER + CALLER)).stderr
    assert f"wrote start {' '.join(map(str, range(51)))} result\n" in said
    assert "speed max" in said


@pytest.mark.parametrize(
    ("fault", "ending"),
    [("on_result = lambda *_: 1 / 0", "status 1 at frame 50"), ("stop = lambda _: 1 / 0", "status 1")],
)
def test_a_program_that_raises_after_the_level_fails_the_launch(gf, tmp_path, fault, ending):
    path = launch_file(tmp_path, listener=f"{LISTENER}\nListener.{fault}\nspin(Listener)")
    said = gf("launch", path, "--record", "run.mcap", status=1).stderr
    assert said.splitlines()[-1] == f"gf: /listener ended with {ending}"
    (crash,) = messages(tmp_path / "run.mcap", "/crash")
    assert "ZeroDivisionError: division by zero" in crash["output"]


def test_a_program_that_calls_services_in_setup_misses_nothing(gf, tmp_path):
    path = launch_file(tmp_path, logger=LISTENER + LOGGER + ASKS_FIRST)
    said = gf("launch", path, "--record", "run.mcap").stderr
    assert "gain 0.5" in said
    assert EVERYTHING in said
    gf("bag", "verify", "run.mcap")


def test_a_program_that_steps_the_simulator_in_setup_is_not_kept_waiting(gf, tmp_path):
    steps = """Listener.setup = lambda self: print("frame", self.call("/simulator/step", 20, frames=3),
        self.call("/simulator/resume"))\nspin(Listener)"""
    assert "frame 3" in gf("launch", launch_file(tmp_path, listener=LISTENER + steps)).stderr


def test_a_node_in_a_thread_is_let_finish_and_so_is_its_program(gf, tmp_path):
    said = gf("launch", launch_file(tmp_path, logger=LISTENER + LOGGER + IN_THREAD)).stderr
    assert f"{EVERYTHING}[/logger] joined" in said


def test_ctrl_c_stops_a_node_in_a_thread(gf, tmp_path):
    path = launch_file(tmp_path, logger=LISTENER + LOGGER + IN_THREAD)
    launch = gf.start("launch", path, "simulator.paused:=true")
    launch.read_until("[/logger] started")
    assert "[/logger] wrote" in launch.finish(signal.SIGINT)


def test_a_node_that_raises_in_a_thread_fails_the_launch(gf, tmp_path):
    path = launch_file(tmp_path, logger=f"{LISTENER}{LOGGER}Logger.stop = lambda _: 1 / 0{IN_THREAD}")
    said = gf("launch", path, status=1).stderr
    assert "ZeroDivisionError" in said
    assert said.splitlines()[-1] == "gf: /logger: its node raised an exception in a thread"


def test_a_program_that_never_joins_is_named_and_ctrl_c_ends_the_wait(gf, tmp_path):
    launch = gf.start("launch", launch_file(tmp_path, sleeper="import time; time.sleep(600)"))
    assert "/sleeper" in launch.read_until("to join the graph")
    family = psutil.Process(launch.pid).children(recursive=True)
    assert "Traceback" not in launch.finish(signal.SIGINT)
    assert all_ended(family)
