import math
from typing import Any, Literal

import pytest
import yaml
from msgspec import Struct

from geofriends.launch.cli.entry import entry
from geofriends.launch.cli.output import as_yaml
from geofriends.launch.graph.description import load_launch
from geofriends.launch.graph.params_file import ParameterFiles, section_for
from geofriends.msgs import topics
from geofriends.msgs.errors import UserError
from geofriends.msgs.graph import NodeInfo
from geofriends.msgs.log.reader import Log
from geofriends.nodes.runtime.parameters import Parameters

from support import FAULTY

GAIN = "/circle/controller:\n  ros__parameters:\n    pid:\n      kp: 8\n"


@pytest.fixture
def files(tmp_path):
    def write(*texts, **options):
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return ParameterFiles([str(tmp_path / f"{number}.yaml") for number in range(len(texts))], **options)

    return write


def dump(nodes):
    return as_yaml({name: section_for(values) for name, values in nodes.items()}, whole=True, to_edit=True)


def under(node, values):
    return f"{node}: {{ros__parameters: {values}}}\n"


def applied(files, launch="circle", planners=()):
    """What the files add to each node of a bundled launch."""
    nodes = load_launch(launch, planners).nodes
    before = [dict(spec.parameters) for spec in nodes]
    files.apply(nodes)
    added = [
        {k: v for k, v in s.parameters.items() if old.get(k) != v}
        for s, old in zip(nodes, before, strict=True)
    ]
    return {spec.name: values for spec, values in zip(nodes, added, strict=True) if values}


@pytest.mark.parametrize(
    "text",
    [
        GAIN,
        GAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        GAIN.encode("utf-16"),
        f"---\n# tuned\n{GAIN}      ki: 3.0  # as it was\n    pilot:\n      # effort: 1\n",
        under("circle/controller", "{pid.kp: 8}"),
        under("controller", "{kp: 08}"),
        under("/**", "{pid: {kp: 8e0}}"),
        under("/*/controller", "{kp: 8}"),
        under("/**/controller", "{kp: 8}"),
        "/circle:\n  " + under("controller", "{kp: 8}"),
        GAIN + under("/**", "{kp: 1}"),
    ],
    ids=range(11),
)
def test_a_file_means_the_same_however_it_is_saved_or_spelled(files, text):
    assert applied(files(text)) == {"/circle/controller": {"pid.kp": 8}}


def test_a_later_file_overrides_an_earlier_one_even_back_to_the_default(files):
    both = files(under("/**", "{kp: 8, ki: 1}"), under("/rectangle/controller", "{pid: {kp: 5}}"))
    assert applied(both, "both", ["rrt"]) == {
        "/circle/controller": {"pid.kp": 8, "pid.ki": 1},
        "/rectangle/controller": {"pid.ki": 1},
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GAIN.replace("      ", "\t"), "line 4: found a tab"),
        (GAIN + "      kp: 9\n", "line 5: the key 'kp' is given twice"),
        (GAIN + GAIN, "line 5: the key '/circle/controller' is given twice"),
        (GAIN + GAIN[1:], "circle/controller is given twice"),
        (GAIN + "    kp: 9\n", "pid.kp has no effect, since kp sets it too"),
        (GAIN + "     ki: 9\n", "line 5: the indentation"),
        (f"{GAIN}---\n{GAIN}", "line 5: found a second document"),
        (GAIN.replace("kp", "kpp"), "did you mean 'controller.pid.kp'"),
        (GAIN.replace("8", "8,5"), "pid.kp cannot be '8,5'"),
        (GAIN.replace("8", ".inf"), "not a finite number"),
        (GAIN.replace("__", "_"), "with two underscores"),
        (GAIN.replace("circle", "rectangle"), "it names /rectangle/controller"),
        (under("/*", "{kp: 8}"), "no parameter named 'kp'"),
        (under("/**", "{kp: &a 8, ki: *a}"), "aliases are not allowed"),
        (under("/**", "{kp: !!python/name:os.getcwd ''}"), "is not allowed"),
        (under("/**", "kp:8"), "with the space"),
        ("kp: 8\n", "'kp' must be indented under a node's name"),
        ("ros__parameters: {kp: 8}\n", "under a node's name"),
        ("# nothing\n", "it is empty"),
        ("# é\n".encode("latin-1") + GAIN.encode(), "save it as UTF-8"),
        ("{a: " * 100 + "}" * 100, "nested too deeply"),
        (GAIN + "#" * 100_000, "limit of 100,000 bytes"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(files, text, cause):
    with pytest.raises(UserError, match=r"^\S*0\.yaml[^\n]*$") as refusal:
        applied(files(text))
    assert cause in str(refusal.value)


def test_a_node_or_a_group_that_is_not_there_is_left_out_with_a_warning(files, caplog):
    text = GAIN + "    mine: {reach: 2}\n" + under("/viewer", "{port: 1}")
    assert applied(files(text)) == {"/circle/controller": {"pid.kp": 8}}
    assert "the group 'mine' is left out" in caplog.text
    assert "under /viewer: left out" in caplog.text


class Odd(Struct):
    text: str = ""
    mode: Literal["max"] | float = 1.0
    maybe: str | None = None
    limit: float = math.inf
    texts: tuple[str, ...] = ()
    table: dict[str, list[float]] = {}
    data: bytes = b""
    anything: Any = None


@pytest.mark.parametrize("text", ["1e3", "089", "off", "null", "", "a: b, #c", "[a", "'é'", "- a\n\tb"])
def test_a_dump_gives_back_every_kind_of_value(files, text):
    odd = Odd(text, "max", text, math.inf, (text, "x"), {text: [1e-7]}, b"\xff", {"a": [text, 1]})
    groups = {"": odd, "v1.0/mine": odd, "mine": Odd(text="other"), "idle/mine": Odd(), "text": odd}
    tuned, fresh = Parameters(groups), Parameters(dict.fromkeys(groups, Odd()))
    values = files(dump({"/node": tuned.values()})).values_for("/node", fresh)
    assert tuned.changes(values) == {}
    assert fresh.changed(fresh.changes(values)).values() == tuned.values()


def test_a_blank_is_empty_text_or_null(files):
    odd = Parameters({"": Odd(text="a", anything=1)})
    values = files(under("/node", "{text: , anything: }")).values_for("/node", odd)
    assert odd.changes(values) == {"text": "", "anything": None}


def test_tune_dump_load_and_launch_again(gf, tmp_path):
    def load(node, text):
        (tmp_path / "new.yaml").write_text(text)
        return "param", "load", node, "new.yaml"

    watcher = gf.watch(topics.LEVEL, plans := topics.PLAN.under("circle"), lossy=True)
    planners = "--planner", "rrt", "--planner", f"{FAULTY}:Raises"
    launch = gf.start("launch", "circle", *planners, "--speed", "max", "simulator.paused:=true", "--seed", 3)
    watcher.until(plans)
    gf.call("/circle/controller", "set_parameter", name="kp", value=6)
    dumped = gf("param", "dump").stdout
    assert yaml.safe_load(dumped)["/circle/controller"]["ros__parameters"]["pid"]["kp"] == 6
    for node in ("/simulator", "/circle/planner"):
        assert "Nothing to set" in gf(*load(node, dumped)).stdout

    assert "nothing was set" in gf.refusal(*load("/circle/controller", under("/**", "{ki: 1, kd: much}")))
    assert gf.call("/circle/controller", "get_parameter", name="ki") == 3
    swap = under("planner", "{planner: raises, timeout: 20}")
    assert "rrt plays on; nothing was set" in gf.refusal(*load("/circle/planner", swap))
    assert gf.call("/circle/planner", "get_parameter", name="timeout") == 30
    said = gf(*load("/simulator", under("/simulator", "{level: 2, seed: 4, noise: 1}"))).stdout
    assert said == "Set parameter level successful\nSet parameter seed successful\n"
    level = watcher.until(topics.LEVEL)
    assert (level.episode, level.number, level.seed) == (2, 2, 4)  # one new episode in all
    launch.kill()

    (tmp_path / "tuned.yaml").write_text(dumped.replace("planner: rrt", "planner: opu-scom"))
    words = "--params-file", "tuned.yaml", "--planner", "rrt", "controller.ki:=2", "--record", "run.mcap"
    assert gf.play("circle", *words, "--graph", "second")["seed"] == 3
    nodes = {m.spec.name: m for each in Log(tmp_path / "run.mcap") if isinstance(m := each.message, NodeInfo)}
    assert nodes["/circle/controller"].spec.parameters == {"pid.kp": 6, "ki": "2"}


def test_a_node_alone_takes_its_own_part_beneath_the_command_line(gf, tmp_path):
    (tmp_path / "p.yaml").write_text(GAIN + under("/**", "{ki: 1, kd: 1, seed: 2}") + under("/viewer", "{}"))
    gf.node("controller", "--params-file", "p.yaml", "-p", "kd:=2")
    assert [gf.call("/circle/controller", "get_parameter", name=name) for name in ("kp", "ki", "kd")] == [
        8,
        1,
        2,
    ]


def test_an_entry_takes_the_files_beneath_the_command_line(tmp_path, monkeypatch):
    built = []
    monkeypatch.setattr("geofriends.sim.official.kit.find_kit", str)
    monkeypatch.setattr("geofriends.launch.entry.build.build", lambda _, made, *rest: built.append(made))
    (path := tmp_path / "p.yaml").write_text(
        f"{GAIN}      ki: 1\n" + under("/circle/planner", "{planner: racer}")
    )
    entry("kit", ["circle/controller.ki:=3"], [str(path)])
    assert [spec.parameters for spec in built[0].agents["circle"]] == [
        {"planner": "racer"},
        {"pid.kp": 8, "pid.ki": 3},
    ]


def test_a_picture_takes_its_planner_and_parameters_from_the_file(gf, tmp_path):
    planner = under("planner", "{planner: rrt, rrt: {step: 20, exploration: 0.9}}")
    (tmp_path / "p.yaml").write_text(planner + under("/simulator", "{level: 99, realtime: true}"))
    gf("draw", "rectangle", "--params-file", "p.yaml", "planner.step:=40", "-o", "file.svg")
    gf(
        "draw",
        "rectangle",
        "--planner",
        "rrt",
        "planner.step:=40",
        "planner.exploration:=0.9",
        "-o",
        "typed.svg",
    )
    assert (tmp_path / "file.svg").read_text() == (tmp_path / "typed.svg").read_text()


RANKED = """
from msgspec import field
from geofriends.nodes.agents import Failure, Planner

class Ranked(Planner):
    worth: dict[int, float] = field(default_factory=dict)
    loose: dict = field(default_factory=dict)

    def plan(self, problem):
        return Failure("idle", f"{self.worth} {self.loose}")
"""


def test_whole_numbers_as_keys_survive_a_launch_a_dump_and_a_load(gf, tmp_path):
    (tmp_path / "ranked.py").write_text(RANKED)
    values = "{ranked: {worth: {0: 2.5, -1: 4}, loose: {1: [{2: a}], '3': b}}}"
    (tmp_path / "p.yaml").write_text(f"/circle/planner: {{ros__parameters: {values}}}")
    words = "--planner", "ranked.py:Ranked", "--params-file", "p.yaml", "--stay", "simulator.paused:=true"
    said = gf.start("launch", "circle", *words).read_until("idle")
    assert "{0: 2.5, -1: 4.0} {1: [{2: 'a'}], '3': 'b'}" in said
    (tmp_path / "dump.yaml").write_text(gf("param", "dump", "/circle/planner").stdout)
    gf.call("/circle/planner", "set_parameter", name="planner", value="rrt")
    gf.call("/circle/planner", "set_parameter", name="worth", value={"7": 1})  # as from TOML or JSON
    assert gf.call("/circle/planner", "get_parameter", name="worth") == {7: 1}
    dump = (tmp_path / "dump.yaml").read_text()
    (tmp_path / "dump.yaml").write_text(dump.replace("planner: ranked", "planner: rrt"))
    gf("param", "load", "/circle/planner", "dump.yaml")
    assert gf.call("/circle/planner", "get_parameter", name="worth") == {0: 2.5, -1: 4}
