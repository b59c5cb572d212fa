"""`gf planners`."""

from typing import Annotated, Any

import typer

from geofriends.launch.cli.options import Json, OwnFollower, Planners
from geofriends.launch.cli.output import as_json, print_table
from geofriends.msgs.errors import UserError
from geofriends.msgs.plain import printable


def planners(
    planner: Planners = None,
    check: Annotated[
        str | None,
        typer.Option(
            metavar="file.py:Class", help="Try this planner or policy, and say what would go wrong."
        ),
    ] = None,
    follower: OwnFollower = None,
    world: Annotated[str | None, typer.Option(help="Check on this world's first levels.")] = None,
    json: Json = False,
) -> None:
    """List the planners, with their characters and parameters, or check one."""
    if check is not None:
        if planner:
            raise UserError("--planner has no effect with --check")
        _check(check, follower or "", world, json)
    elif follower or world:
        raise UserError(f"{'--follower' if follower else '--world'} has no effect without --check")
    else:
        _list(planner or [], json)


def _check(planner: str, follower: str, world: str | None, json: bool) -> None:
    from geofriends.launch.checks.planner import CHECKS, check

    for each in (findings := check(planner, follower, world)):
        verdict = {True: "ok", False: "FAILED", None: "not tried"}[each.passed]
        print(as_json(each) if json else printable(f"{CHECKS[each.check]}: {verdict}. {each.detail}".strip()))
    if not all(each.passed for each in findings):
        raise typer.Exit(1)


def _list(named: list[str], json: bool) -> None:
    from geofriends.nodes.agents.registry import Registry
    from geofriends.nodes.runtime.parameters import Parameters

    registry = Registry(named)
    for name, kind in registry.planners.items():
        about = (kind.__doc__ or "").strip().partition("\n")[0]
        own = Parameters({name: kind()}).describe()
        plugin = registry.plugins[name]
        kinds = [each.kind for role, each in plugin.followers().items() if role in kind.characters]
        kinds += kind.other_followers
        followers = Parameters({each.name: each.parameter_type() for each in kinds}).describe()
        if json:
            entry = {"name": name, "characters": kind.characters, "description": about}
            print(as_json(entry | {"parameters": own, "controller_parameters": followers}))
            continue
        print(f"{name} ({', '.join(kind.characters)}){': ' if about else ''}{about}")
        rows = [
            (node, each) for node, group in (("planner", own), ("controller", followers)) for each in group
        ]
        if rows:
            print_table(
                ["  parameter", "default", "meaning"],
                ([f"  {node}.{each['name']}", as_json(each["value"]), meaning(each)] for node, each in rows),
            )
        print()


def meaning(parameter: dict[str, Any]) -> str:
    schema = parameter["schema"]
    return next(
        (part["description"] for part in (schema, *schema.get("anyOf", ())) if "description" in part), ""
    )
