"""Logs in other tools: Foxglove, Lichtblick and pandas."""

import base64
import json
import math
import re
import shlex
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from msgspec.json import encode

from geofriends.launch.bench.cells import as_cells
from geofriends.msgs import wire
from geofriends.msgs.agent import Status
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import State
from geofriends.msgs.log.export import JsonExport
from geofriends.msgs.log.reader import Log
from geofriends.msgs.log.shapes import Shape
from geofriends.msgs.log.writer import LogWriter
from geofriends.msgs.message import Header

from support import ROOT, messages

FORMAT_1 = ROOT / "tests" / "msgs" / "format_1.mcap"
RECORDED = ROOT / "tests" / "replay"
SCALARS = {"boolean": (bool,), "integer": (int,), "number": (int, float), "string": (str,)}


def check_schema(schema):
    """The rules of Lichtblick's parser, and of the paths that its plots take."""
    assert schema.keys() <= {"type", "properties", "items", "contentEncoding"}
    if schema["type"] == "object":
        for name, field in schema["properties"].items():
            assert re.fullmatch(r"[A-Za-z0-9_-]+", name)
            check_schema(field)
    elif schema["type"] == "array":
        assert schema["items"]["type"] != "array" and "contentEncoding" not in schema["items"]
        check_schema(schema["items"])
    else:
        assert schema["type"] in SCALARS


def check_value(value, schema):
    if schema["type"] == "object":
        for name, each in value.items():
            check_value(each, schema["properties"][name])
    elif schema["type"] == "array":
        assert isinstance(value, list)
        for each in value:
            check_value(each, schema["items"])
    else:
        assert type(value) in SCALARS[schema["type"]]
        if "contentEncoding" in schema:
            base64.b64decode(value, validate=True)


def opened(path):
    """Each topic's times and messages, once all have passed the checks."""
    found = {}
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        named = reader.get_summary().schemas.values()
        assert len({each.name for each in named}) == len(named)
        schemas = {each.id: json.loads(each.data) for each in named}
        for schema in schemas.values():
            assert schema["type"] == "object"
            check_schema(schema)
        for schema, channel, message in reader.iter_messages(log_time_order=False):
            assert (schema.encoding, channel.message_encoding) == ("jsonschema", "json")
            check_value(value := json.loads(message.data), schemas[schema.id])
            found.setdefault(channel.topic, []).append((message.log_time, value))
    return found


def write_log(path, published):
    writer = LogWriter(path)
    for seq, (topic, message) in enumerate(published, 1):
        message.header = Header("/test", seq)
        writer.write(wire.decode(topic, wire.encode(message), type(message)))
    writer.close()
    return Log(path)


def export(log, path):
    with path.open("wb") as file:
        JsonExport(log).write(file)


def test_an_export_has_every_message_in_game_time_and_is_not_taken_for_a_log(gf, tmp_path):
    gf("bag", "export", FORMAT_1, "-o", "run.json.mcap")
    found = opened(tmp_path / "run.json.mcap")
    assert sum(map(len, found.values())) == len(list(Log(FORMAT_1)))
    assert [(time, state["circle"]["x"]) for time, state in found["/state"]] == [
        (state["frame"] * 10**7, state["circle"]["x"]) for state in messages(FORMAT_1, "/state")
    ]
    assert [status["signals"] for _, status in found["/circle/status"]] == [
        status["signals"] for status in messages(FORMAT_1, "/circle/status")
    ]
    (level,) = messages(FORMAT_1, "/level")
    assert found["/level"][0][1]["diamonds"] == [{"x": x, "y": y} for x, y in level["diamonds"]]

    assert "is an export for Foxglove" in gf.refusal("bag", "info", "run.json.mcap")
    assert ".json.mcap or .npz" in gf.refusal("bag", "export", FORMAT_1, "-o", "copy.mcap")
    with pytest.raises(UserError, match="an export's name"):
        LogWriter(tmp_path / "new.json.mcap")


@pytest.mark.parametrize("name", ["opu-scom-rectangle", "racer-both"])
def test_the_other_agents_logs_fit_the_viewers_rules(name, tmp_path):
    export(log := Log(RECORDED / f"{name}.mcap"), tmp_path / "out")
    assert opened(tmp_path / "out").keys() == log.topics.keys()


def test_time_counts_on_through_episodes_and_a_late_signal_is_in_the_schema(tmp_path):
    states = [("/state", State(episode=episode, frame=frame)) for episode in (1, 2) for frame in range(3)]
    statuses = [
        ("/circle/status", Status(episode=2, frame=2, signals={"gap": math.inf})),
        ("/circle/status", Status(episode=2, frame=2, signals={"gap": 1.5, "top speed": 2})),
        ("/both/status", Status(episode=2, frame=2, move={"circle": "jump"})),
    ]
    export(write_log(tmp_path / "log", states + statuses), tmp_path / "out")
    found = opened(tmp_path / "out")
    assert [time // 10**7 for time, _ in found["/state"]] == [0, 1, 2, 2, 3, 4]
    assert [each["signals"] for _, each in found["/circle/status"]] == [{}, {"gap": 1.5, "top_speed": 2}]


def test_a_log_that_grows_meanwhile_is_exported_as_it_was(tmp_path):
    first = JsonExport(write_log(tmp_path / "log", [("/state", State())]))
    (tmp_path / "log").unlink()
    write_log(tmp_path / "log", [("/state", State()), ("/circle/status", Status())])
    with (tmp_path / "out").open("wb") as file:
        first.write(file)
    assert list(opened(tmp_path / "out")) == ["/state"]


def test_memory_does_not_grow_with_the_log(tmp_path):
    def peak(frames):
        statuses = (Status(frame=i, notes=["x" * 4000], detail={str(i): i}) for i in range(frames))
        log = write_log(tmp_path / f"{frames}", (("/circle/status", each) for each in statuses))
        tracemalloc.start()
        try:
            export(log, tmp_path / "out")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(3000) < 1.2 * peak(1100)


KEYS = st.sampled_from(["a", "a.b", "a_b", "a b", "", "é", 1, "1", b"1"])
DATA = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | st.text() | st.binary(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(DATA, min_size=1, max_size=3))
def test_any_data_fits_the_schema_that_was_learned_from_it(values):
    shape = Shape()
    for value in values:
        shape.add({"detail": value})
    check_schema(shape.schema())
    for value in values:
        check_value(json.loads(encode(shape.fit({"detail": value}))), shape.schema())


@pytest.mark.parametrize(
    ("values", "fitted"),
    [
        ([[[1, 2], []]], [[{"value": [1, 2]}, {"value": []}]]),
        ([[1, None]], [[{"value": 1}, {}]]),
        ([1, "far", [2]], ["1", "far", "[2]"]),
        ([{"a.b": 1, "a_b": 2}], [{"a_b_": 1, "a_b": 2}]),
    ],
)
def test_what_the_viewers_cannot_read_is_changed_as_the_manual_says(values, fitted):
    shape = Shape()
    for value in values:
        shape.add(value)
    assert [shape.fit(value) for value in values] == fitted


def test_the_manuals_pandas_example_runs(gf, tmp_path, monkeypatch):
    pytest.importorskip("pandas")
    page = (ROOT / "docs" / "logs.md").read_text("utf-8").split("## A log in pandas")[1]
    commands, code = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:2]
    (tmp_path / "run.mcap").symlink_to(FORMAT_1)
    for line in commands.splitlines():
        gf(*shlex.split(line)[1:])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    exec(code, names := {})
    assert list(names["run"]["move"]) == [each["move"] for each in messages(FORMAT_1, "/circle/action")]
    assert (tmp_path / "run.png").stat().st_size


def test_a_csv_keeps_infinities_and_their_signs():
    cells = as_cells(
        {"far": math.inf, "a": {"near": -math.inf, "b": math.nan}, "c": [{"é": (-math.inf, b"x")}]}
    )
    assert cells == {"far": "inf", "a.near": "-inf", "a.b": "nan", "c": '[{"é":[-Infinity,"eA=="]}]'}
