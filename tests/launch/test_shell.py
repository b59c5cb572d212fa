"""`gf` among a shell's signals and pipes, and options that would do nothing."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from geofriends.launch.cli.output import as_json, as_yaml
from geofriends.launch.cli.publishing import read_message
from geofriends.msgs import topics, wire
from geofriends.msgs.agent import Plan
from geofriends.msgs.bus.bus import Bus
from geofriends.msgs.log.reader import Log
from geofriends.msgs.value_table import ValueTable

from support import messages

LOG = Path(__file__).parents[1] / "msgs" / "format_1.mcap"
INTERRUPTED_IMPORT = """
import signal, sys

class Finder:
    def find_spec(self, name, *_):
        if name == module:
            try:
                signal.raise_signal(signal.SIGINT)
            except BaseException as error:
                raise ImportError("as an extension module would report it") from error

signal.signal(signal.SIGINT, signal.default_int_handler)
module = sys.argv.pop(1)
sys.meta_path.insert(0, Finder())
from geofriends.launch.cli import main
main()
"""


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT])
def test_a_signal_that_was_ignored_stays_ignored(gf, number):
    node = gf.start("run", "simulator", preexec_fn=lambda: signal.signal(number, signal.SIG_IGN))
    node.read_until("running in the graph")
    node.send_signal(number)
    assert gf.call("/simulator", "pause") == 0
    node.finish(signal.SIGTERM)
    assert node.returncode == 0


@pytest.mark.parametrize("module", ["typer", "msgspec", "PIL"])
def test_ctrl_c_during_an_import_is_silent(gf, module):
    process = gf.start(
        module, "draw", "circle", "-o", "a.png", command=(sys.executable, "-c", INTERRUPTED_IMPORT)
    )
    assert (process.finish(), process.returncode) == ("", 130)


@pytest.mark.parametrize(
    "words",
    [["--help"], ["bag", "info", LOG], ["bag", "info", LOG, "--json"], ["bag", "export", LOG]],
)
def test_a_reader_that_has_left_is_no_error(gf, words):
    reader, writer = os.pipe()
    os.close(reader)
    process = gf.start(*words, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == ("", 0)


def test_a_launch_plays_on_when_nobody_reads_its_progress(gf):
    reader, writer = os.pipe()
    os.close(reader)
    launch = gf.start("launch", "circle", "--speed", "max", "--json", stderr=writer)
    os.close(writer)
    assert launch.result()["completed"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["bag", "export", LOG, "-o", "x.parquet"], "must end in .csv, .jsonl, .json.mcap or .npz"),
        (["bag", "export", LOG, "-o", "x.csv", "--format", "jsonl"], "but --format is jsonl"),
        (["bag", "export", LOG, "--overwrite"], "needs a file"),
        (["bag", "record", "--all", "/state"], "one of --all and"),
        (["bag", "record", "-o", "x.csv"], "a log is an .mcap file"),
        (["bag", "play", LOG, "--topics", "/state", "--exclude-topics", "/level"], "has no effect"),
        (["topic", "pub", "/circle/offer", "--once", "--times", 2], "one of --once and --times"),
        (["topic", "pub", "/circle/offer", "--once", "--rate", 2], "one of --once and --rate"),
        (["topic", "pub", "/circle/offer", "--stdin", "{frame: 1}"], "either with --stdin"),
        (["draw", "circle", "--seed", 0, "-o", "a.png"], "--seed is for a plan"),
        (["draw", "circle", "--episode", 1, "-o", "a.png"], "--episode is for a log"),
        (["draw", LOG, "--seed", 1, "-o", "a.png"], "its own level, planner and parameters"),
    ],
)
def test_what_would_have_no_effect_is_refused(gf, tmp_path, words, cause):
    assert cause in gf.refusal(*words)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("printed", [as_json, lambda fields: as_yaml(fields, whole=True) + "\n---\n"])
def test_every_message_is_read_back_as_it_was_printed(printed):
    samples = {packet.topic: packet.message for packet in Log(LOG)}
    for text in ("1e3", "089", "0o7", "off", "-.5", "null", "a\n---\nb"):
        samples[text] = Plan(planner=text)
    for message in samples.values():
        fields = wire.fields_of(message)
        assert wire.fields_of(read_message(printed(fields), topics.Topic("/a", type(message)))) == fields


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_large_plan_goes_from_echo_through_pub_to_a_lone_recorder(gf, tmp_path, form):
    sizes = {"spacing": 8.0, "lost_frames": 1.0, "diamonds": [0], "stages": [1]}
    route = {
        "type": ValueTable.__struct_config__.tag,
        **sizes,
        "nodes": b"\0\xff",
        "values": os.urandom(200_000),
    }
    plan = topics.PLAN.under("circle")
    with Bus("test", "/planner", [plan]) as bus:
        bus.publish(plan.name, Plan(route=route))
        with (tmp_path / "plan").open("w") as file:
            echo = gf.start("topic", "echo", plan.name, "--once", *form, stdout=file, stderr=None)
        while echo.poll() is None:
            bus.receive(0.01)
    recorder = gf.node("recorder", "--log", "hand.mcap")
    gf("topic", "pub", plan.name, "--once", "--stdin", input=(tmp_path / "plan").read_text())
    recorder.finish(signal.SIGTERM)
    assert [each["route"] for each in messages(tmp_path / "hand.mcap", plan.name)] == [route]


def test_beside_other_nodes_an_input_waits_for_the_node_that_takes_it(gf):
    gf.node("recorder")
    gf.node("planner")
    gf("topic", "pub", "--once", "/notes", "Custom", "{text: hello}")
    pub = gf.start("topic", "pub", "--once", "/circle/action", "{move: jump}")
    pub.read_until("waiting for a subscriber")
    gf.node("simulator")
    pub.finish()
    assert pub.returncode == 0


def test_a_recorder_of_other_topics_is_no_subscriber(gf):
    gf.start("bag", "record", "/state").read_until("running in the graph")
    gf.start("topic", "pub", "--once", "/circle/offer").read_until("waiting for a subscriber")
