import re

import pytest

from geofriends.launch.cli.options import assignments, parse_fields, parse_value
from geofriends.launch.cli.output import as_yaml
from geofriends.launch.graph.description import load_description
from geofriends.msgs.errors import UserError
from geofriends.nodes.runtime.kinds import make_node

CONTROLLER = '[[node]]\nkind = "controller"\ncharacter = "circle"\n'


def test_a_padded_number_is_decimal(gf):
    assert gf.play("circle", "simulator.seed:=010", "simulator.realtime:=off")["seed"] == 10


def test_values_without_a_type_have_decimal_numbers():
    assert parse_value("[010, -.5, 1e3, 1:30, 2014-01-01, on]") == [
        10,
        -0.5,
        1000,
        "1:30",
        "2014-01-01",
        True,
    ]


def test_what_echo_prints_reads_back():
    fields = {
        "no": ["off", "010", "1:30", "", "~", "a #b", "x\n---\ny", "08", "1e3", "-.5"],
        "n": [1e-7, 1e22, -3, None, True],
    }
    assert parse_fields(as_yaml({"last": "wait..."})) == {"last": "wait..."}
    assert parse_fields(as_yaml(fields) + "\n---\n") == fields
    assert parse_fields("{data: !!binary AAE=}") == {"data": b"\0\1"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("launch circle controller.kp:=1 controller.kp:=2", "controller.kp is given twice"),
        ("launch circle controller.kp:=1 controller.pid.kp:=2", "controller.kp has no effect"),
        ("launch circle controller.kp:=1 circle/controller.kp:=2", "controller.kp has no effect"),
        ("launch circle --seed 1 simulator.seed:=2", "--seed has no effect"),
        ("launch circle --no-noise /simulator.noise:=2", "--no-noise has no effect"),
        ("launch circle --planner rrt planner.planner:=racer", "both choose the planner"),
        ("launch circle --seed 1 --seed=2", "--seed is given twice"),
        ("launch circle --overwrite", "without --record"),
        ("topic pub /x -r 1 --rate 2", "--rate is given twice"),
        ("run simulator --level 1 -p level:=2", "--level has no effect"),
        ("run simulator -r /state:=/a -r state:=/b", "/state is given twice"),
        ("run simulator --planner rrt", "a simulator takes no planners"),
        ("run recorder --character circle", "a recorder takes no character"),
        ("run controller -p kp:=1 -p controller.pid.kp:=2", "has no effect"),
    ],
)
def test_input_that_has_no_effect_is_refused(gf, line, cause):
    assert cause in gf.refusal(*line.split())


def test_settings_that_each_have_an_effect_are_kept():
    words = ["planner.timeout:=1", "planner.mine.timeout:=2", "planner.v1/mine.timeout:=3"]
    description = load_description("both")
    description.set_parameters(assignments([*words, "circle/planner.timeout:=4"]))
    circle, rectangle = (list(spec.parameters.values()) for spec in description.select("planner"))
    assert (circle, rectangle) == (["2", "3", "4"], ["1", "2", "3"])


@pytest.mark.parametrize("written", ["kp", "pid.kp", "controller.pid.kp"])
@pytest.mark.parametrize("typed", ["controller.kp", "circle/controller.pid.kp"])
def test_the_command_line_overrides_a_file_in_any_spelling(tmp_path, written, typed):
    (tmp_path / "mine.toml").write_text(f"{CONTROLLER}parameters.{written} = 4")
    description = load_description(str(tmp_path / "mine.toml"))
    assert make_node(description.nodes[0]).get_parameter("pid.kp") == 4
    description.set_parameters({typed: ".5"})
    assert make_node(description.nodes[0]).get_parameter("pid.kp") == 0.5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[node]]\nkind = "simulator"\nplanners = ["rrt"]', "takes no planners"),
        ('[[node]]\nkind = "viewer"\ncharacter = "circle"', "takes no character"),
        (CONTROLLER + "parameters = { kp = 1, pid.kp = 2 }", "kp has no effect"),
    ],
)
def test_a_launch_file_may_hold_nothing_idle(tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(UserError, match=f"mine.toml: .*{cause}"):
        load_description(str(tmp_path / "mine.toml"))


def test_a_hint_works_where_it_is_shown(gf):
    hint = re.search("did you mean '(.*)'", gf.refusal("launch", "circle", "planner.timeot:=9"))[1]
    assert gf.play("circle", f"{hint}:=9")["completed"]
