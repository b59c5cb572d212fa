"""Options that several commands share, and the reading of typed values."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
import typer

from geofriends.msgs.errors import UserError

DEFAULT_GRAPH = "default"
MAX_VALUE_CHARACTERS = 100_000
_TEXT_PARAMETERS = ("world", "log", "planner")  # a file may well be named 2014

Graph = Annotated[
    str, typer.Option(envvar="GF_GRAPH", help="The graph's name. Graphs never hear each other.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line, and nothing else.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]
LogPath = Annotated[str, typer.Argument(metavar="LOG", help="A message log.")]
Planners = Annotated[
    list[str] | None,
    typer.Option(
        "--planner",
        metavar="NAME",
        help="A name from `gf planners`, or file.py:Class. The first plays; repeat it to offer more files.",
    ),
]


def parse_value(text: str) -> Any:
    """YAML, as in ROS 2, except that 1e-3 is a number and a date is text."""
    import yaml

    class Loader(yaml.SafeLoader):
        def compose_node(self, parent: Any, index: Any) -> Any:
            if self.check_event(yaml.AliasEvent):
                raise yaml.YAMLError("aliases are not allowed")
            return super().compose_node(parent, index)

    exponent = re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$")
    Loader.add_implicit_resolver("tag:yaml.org,2002:float", exponent, None)
    Loader.yaml_constructors = Loader.yaml_constructors | {
        "tag:yaml.org,2002:timestamp": Loader.construct_yaml_str
    }
    if len(text) > MAX_VALUE_CHARACTERS:
        raise UserError(f"a value is longer than the limit of {MAX_VALUE_CHARACTERS:,} characters")
    try:
        value = yaml.load(text, Loader)
        msgspec.msgpack.encode(value)  # it has to fit in a message
    except (yaml.YAMLError, RecursionError, OverflowError, ValueError) as error:
        raise UserError(f"cannot read {text[:80]!r}: {getattr(error, 'problem', None) or error}") from None
    return value


def parse_fields(text: str) -> dict[str, Any]:
    fields = parse_value(text) or {}
    if not isinstance(fields, dict) or not all(isinstance(name, str) for name in fields):
        raise UserError(f"expected fields as in '{{name: value}}', got {text[:80]!r}")
    return fields


def parse_parameter(name: str, text: str) -> Any:
    return text if name.rpartition(".")[2] in _TEXT_PARAMETERS else parse_value(text)


def pairs(words: Iterable[str] | None) -> dict[str, str]:
    found = {}
    for word in words or ():
        name, sign, value = word.partition(":=")
        if not (name and sign):
            raise UserError(f"expected name:=value, got {word!r}")
        found[name] = value
    return found


def assignments(words: Iterable[str] | None) -> dict[str, Any]:
    return {name: parse_parameter(name, text) for name, text in pairs(words).items()}
