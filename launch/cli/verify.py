"""`gf bag verify`."""

import reprlib
from typing import Annotated

import typer
from msgspec.structs import replace

from geofriends.launch.cli.options import LogPath, assignments, kit_parameter
from geofriends.launch.graph.description import Description, matches, override
from geofriends.launch.graph.pairs import singly
from geofriends.msgs.errors import UserError, unknown
from geofriends.msgs.graph import NodeSpec
from geofriends.msgs.topics import topic_name


def verify(
    path: LogPath,
    overrides: Annotated[
        list[str] | None,
        typer.Argument(metavar="[node.parameter:=value]...", help="Replay with these changed."),
    ] = None,
    node: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this node.")] = None,
    topics: Annotated[
        list[str] | None, typer.Option("--topics", metavar="TOPIC...", help="Compare only these outputs.")
    ] = None,
    planner: Annotated[
        list[str] | None, typer.Option(metavar="file.py:Class", help="A planner file that the run used.")
    ] = None,
    follower: Annotated[
        str | None,
        typer.Option(metavar="file.py:Class", help="The follower file that the run used, or another."),
    ] = None,
    official: Annotated[
        str | None,
        typer.Option(metavar="KIT", help="The official game, to verify a simulator node that ran it."),
    ] = None,
) -> None:
    """Feed each node its recorded inputs, and compare its outputs. Exits 0 only if they are identical.

    The nodes run in this process, so breakpoint() works in them.
    """
    from geofriends.msgs.log import versions
    from geofriends.msgs.log.reader import Log
    from geofriends.nodes.runtime.replay import replay

    log, kit = Log(path), kit_parameter(official)
    changes = [(*key.partition(".")[::2], value) for key, value in assignments(overrides).items()]
    if nameless := [name for name, parameter, _ in changes if not parameter]:
        raise UserError(f"{nameless[0]}: name the node too, as in controller.kp:=4")
    if any(parameter in ("world", "level") for _, parameter, _ in changes):
        raise UserError("the level comes from the log, and cannot be changed")
    compared = [topic_name(name) for name in topics or ()]
    recorded: list[NodeSpec] = []
    for name, version in versions().items():
        if (was := log.metadata.get("versions", {}).get(name, version)) != version:
            print(f"note: recorded with {name} {was}; this is {version}")

    def adjust(spec: NodeSpec) -> NodeSpec | None:
        recorded.append(spec)
        if node and not any(matches(name, spec) for name in node):
            return None
        own = tuple(_own_planner(each, singly(planner or ())) for each in spec.planners)
        if spec.follower and not follower:
            raise UserError(f"the run used a follower file; if you trust it, add: --follower {spec.follower}")
        spec = replace(
            spec, planners=own, follower=follower if follower and spec.kind == "controller" else ""
        )
        if spec.kind == "simulator" and Description([spec]).simulator().official:
            if kit is None:  # a log is data: a program that it names is never run
                print("note: /simulator ran the official game; add --official KIT to verify it too")
                return None
            override(spec, "official", kit)
        elif spec.kind == "simulator" and kit:
            raise UserError(f"{path} was recorded in our simulator, so --official has no effect")
        for name, parameter, value in changes:
            if matches(name, spec):
                override(spec, parameter, value)
        return spec

    replays = replay(log, adjust, compared)
    log.warn_if_cut()
    for name in (*(node or ()), *(name for name, _, _ in changes)):
        if not any(matches(name, spec) for spec in recorded):
            raise unknown(f"node in {path}", name, {spec.name for spec in recorded})
    for name in compared:
        if name not in log.topics:
            raise unknown(f"topic in {path}", name, log.topics)
    replays = [each for each in replays if each.identical or each.difference]
    if not replays:
        raise UserError(f"{path} holds no output of a simulator, planner or controller to compare")
    if follower and not any(each.node.spec.follower for each in replays):
        raise UserError("no output of a controller is compared, so --follower would test nothing")
    for name, parameter, _ in changes:
        if not any(matches(name, each.node.spec) for each in replays):
            why = f"no output of {name} is compared"
            raise UserError(f"{why}, so changing its {parameter} would test nothing")

    short = reprlib.Repr()
    short.maxstring = 300
    for each in replays:
        for name, (was, now) in each.changed.items():
            print(f"note: {each.node.name} was recorded with {name} = {was}; it is now {now}")
        if found := each.difference:
            print(f"{each.node.name}: differs at frame {found.frame} of episode {found.episode}")
            print(f"  {found.topic}, field {found.field}")
            print(f"  recorded: {short.repr(found.recorded)}\n  replayed: {short.repr(found.replayed)}")
        else:
            print(f"{each.node.name}: identical ({each.identical} messages)")
    if any(each.difference for each in replays):
        raise typer.Exit(1)


def _own_planner(recorded: str, given: list[str]) -> str:
    """A log is data: a file that it names is imported only if the command line names it too."""
    from geofriends.nodes.agents.registry import is_file

    if not is_file(recorded):
        return recorded
    twins = [spec for spec in given if spec.rpartition(":")[2] == recorded.rpartition(":")[2]]
    if not twins:
        raise UserError(f"the run used a planner file; if you trust it, add: --planner {recorded}")
    return recorded if recorded in twins else twins[0]
