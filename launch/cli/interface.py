"""`gf interface`."""

import sys
from typing import Annotated

import msgspec
import typer

from geofriends.launch.cli.options import Json
from geofriends.launch.cli.output import as_json
from geofriends.launch.graph.pairs import singly
from geofriends.msgs.errors import UserError, unknown
from geofriends.msgs.message import Custom
from geofriends.msgs.topics import TOPICS, TYPES

app = typer.Typer(name="interface", help="Show the types of messages, and of the routes that plans hold.")

PlannerFiles = Annotated[
    list[str] | None,
    typer.Option("--planner", metavar="file.py:Class", help="Also know this planner's route; repeatable."),
]

_MESSAGES: dict[str, type] = dict(sorted((TYPES | {"Custom": Custom}).items()))


@app.command("list")
def list_interfaces(planner: PlannerFiles = None, json: Json = False) -> None:
    """List the message types, and the routes by the `type` that they have in a plan."""
    for group, kinds in (("message", _MESSAGES), ("route", _routes(planner))):
        if json:
            print("\n".join(as_json({"name": name, "kind": group}) for name in kinds))
        else:
            print(f"{group.title()}s:", *kinds, sep="\n    ")


@app.command()
def show(
    name: Annotated[
        str,
        typer.Argument(metavar="TYPE", help="As in State or path. With -, it is read from standard input."),
    ],
    planner: PlannerFiles = None,
    all_comments: Annotated[bool, typer.Option("--all-comments", help="Those of nested types too.")] = False,
    no_comments: Annotated[bool, typer.Option("--no-comments", help="Only the fields.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the type's JSON Schema on one line.")] = False,
) -> None:
    """Show a type's fields, with those of nested types indented."""
    from geofriends.launch.cli.definitions import definition

    if all_comments + no_comments + json > 1:
        raise UserError("choose one of --all-comments, --no-comments and --json")
    kind = _find(sys.stdin.readline(1000) if name == "-" else name, planner)
    if json:
        print(as_json(msgspec.json.schema(kind, schema_hook=lambda own: {"title": own.__name__})))
    else:
        print("\n".join(definition(kind, "all" if all_comments else "none" if no_comments else "top")))


def _find(text: str, planners: list[str] | None) -> type:
    from geofriends.launch.cli.definitions import nested_types

    name = text.strip().removeprefix("Type: ").removesuffix(" (latched)")  # as `gf topic info` prints it
    if name in _MESSAGES and not planners:
        return _MESSAGES[name]
    if topic := TOPICS.get(name):
        raise UserError(f"{name} is a topic; its type is {topic.type.__name__}")
    routes = _routes(planners)
    inner = {each.__name__: each for kind in (_MESSAGES | routes).values() for each in nested_types(kind)}
    known = inner | routes | _MESSAGES
    if name not in known:
        raise UserError(f"{unknown('type', name, known)} (A route of your own needs --planner.)")
    return known[name]


def _routes(planners: list[str] | None) -> dict[str, type]:
    """By tag. Where different types share one, the later ones get their planner's name before it."""
    from geofriends.nodes.agents.registry import Registry

    registry = Registry(singly(planners or ()))
    for each in singly(planners or ()):
        registry.name_of(each)
    routes: dict[str, type] = {}
    for name, plugin in registry.followers.items():
        kind, tag = plugin.kind.route_type, str(plugin.tag())
        if routes.setdefault(tag, kind) is not kind:
            routes[f"{name.rpartition('/')[0]}/{tag}"] = kind
    return routes
