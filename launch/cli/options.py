"""Options that several commands share, and the reading of typed values."""

import itertools
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from geofriends.launch.graph.description import covers, given_twice
from geofriends.msgs.errors import UserError
from geofriends.msgs.topics import topic_name
from geofriends.nodes.runtime.reading import quoted, read

DEFAULT_GRAPH = "default"


def planner_names() -> list[str]:
    """For the shell to complete. It offers files by itself."""
    from geofriends.nodes.agents.registry import Registry

    return list(Registry().planners)


Graph = Annotated[
    str, typer.Option(envvar="GF_GRAPH", help="The graph's name. Graphs never hear each other.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line, and nothing else.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]
LogPath = Annotated[str, typer.Argument(metavar="LOG", help="A message log.")]
Overrides = Annotated[
    list[str] | None, typer.Argument(metavar="[node.parameter:=value]...", help="As in controller.kp:=4.")
]
Official = Annotated[
    str | None,
    typer.Option(metavar="KIT", help="Play the official game, from the folder of GeometryFriends.exe."),
]
Planners = Annotated[
    list[str] | None,
    typer.Option(
        "--planner",
        metavar="NAME",
        help="A name from `gf planners`, file.py:Class, `keyboard` for a person, or A+B for the circle's and "
        "the rectangle's. The first plays; repeat it to offer more files.",
        autocompletion=planner_names,
    ),
]
ParamsFiles = Annotated[
    list[str] | None,
    typer.Option(
        "--params-file",
        metavar="FILE",
        help="Parameters in YAML, as from `gf param dump`. Repeatable; the command line overrides them.",
    ),
]
OwnFollower = Annotated[
    str | None,
    typer.Option("--follower", metavar="file.py:Class", help="Play the planner's plans with your follower."),
]


def parse_value(text: str, annotation: Any = Any) -> Any:
    """YAML, as in ROS 2, except that numbers are decimal and the type decides what a bare word is."""
    try:
        return read(text, annotation)
    except ValueError as error:
        raise UserError(f"cannot read {text[:80]!r}: {error}") from None


def parse_fields(text: str, annotation: Any = dict[str, Any]) -> dict[str, Any]:
    fields = parse_value(text, annotation)
    if not isinstance(fields, dict | None):
        raise UserError(f"expected fields as in '{{name: value}}', got {text[:80]!r}")
    return fields or {}


def kit_parameter(kit: str | None) -> str | None:
    """The value of the simulator's `official`. A wrong folder is refused before anything starts."""
    from geofriends.sim.official.kit import find_kit

    return None if kit is None else quoted(str(find_kit(kit)))


def pairs(words: Iterable[str] | None) -> dict[str, str]:
    """`old:=new` renamings of topics."""
    found = settings(words)
    names = [topic_name(name) for name in found]
    if twice := [name for name in names if names.count(name) > 1]:
        raise given_twice(twice[0], twice[0])
    return found


def assignments(words: Iterable[str] | None) -> dict[str, str]:
    """`node.parameter:=value` settings, of which each has an effect."""
    found = settings(words)
    for earlier, later in itertools.combinations(found, 2):
        (node, _, first), (other, _, second) = earlier.partition("."), later.partition(".")
        if first and second and node == other and covers(node.rpartition("/")[2], second, first):
            raise given_twice(earlier, later)
    return found


def settings(words: Iterable[str] | None) -> dict[str, str]:
    """`name:=value` words. Each value stays as it was typed, for its node to read."""
    found = {}
    for word in words or ():
        name, sign, value = word.partition(":=")
        if not (name and sign):
            raise UserError(f"expected name:=value, got {word!r}")
        if name in found:
            raise given_twice(name, name)
        found[name] = value
    return found
