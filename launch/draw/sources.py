"""Gets what there is to draw, by running a planner or by reading a log."""

from itertools import islice
from typing import Any

from geofriends.launch.draw.run import Run
from geofriends.launch.graph.composition import chosen_planners, line_up
from geofriends.launch.graph.description import Description, is_launch_file, load_launch
from geofriends.launch.graph.pairs import is_pair
from geofriends.launch.graph.params_file import RUN_CHOICES, ParameterFiles
from geofriends.launch.graph.runs import local_graph
from geofriends.msgs.agent import Markers, Plan, Replan, Status
from geofriends.msgs.errors import UserError
from geofriends.msgs.game import ROLES, Level, Role, State, role_of
from geofriends.msgs.graph import NodeInfo
from geofriends.msgs.log.reader import Log
from geofriends.msgs.log.teleop import HeldMoves
from geofriends.msgs.message import Message
from geofriends.msgs.roster import Roster
from geofriends.nodes.agents.registry import Registry
from geofriends.nodes.simulator.settings import Settings
from geofriends.sim import load_world, rules


def planned(
    source: str,
    number: int | None,
    planner: str | None,
    seed: int | None,
    overrides: dict[str, Any],
    files: ParameterFiles | None = None,
) -> Run:
    """A level of a world or of a launch file, with the first plans if anything names a planner."""
    planners = [planner] if planner else []
    launch = load_launch(source, planners) if is_launch_file(source) else None
    own = launch.simulator() if launch else Settings(world=source)
    level = load_world(own.world).level(own.level if number is None else number, *own.characters)
    if not launch and (planner or files):
        launch = load_launch(_role_for(planner, level) if planner else role_of(level.starts), planners)
    if launch and files:
        planner, values = _as_typed(files, launch, planner)
        untyped = {key: value for key, value in values.items() if key not in overrides}
        return planned(source, number, planner, seed, untyped | overrides)
    run, roster = Run(level, [rules.start_state(level)]), Roster()

    def tap(topic: str, message: Message) -> None:
        if isinstance(message, NodeInfo):
            roster.add(message.spec)
        elif isinstance(message, Markers | Plan) and (role := roster.agent_of(topic)):
            run.plans[role].add(message)

    if launch:
        (composition,) = line_up([launch], overrides, Registry(chosen_planners(launch).values()))
        seed = own.seed if seed is None else seed
        paused = {"paused": True}
        local_graph(
            own.world, level.number, composition.planners, seed, composition.nodes, tap, simulator=paused
        ).run()
    return run


def _role_for(planner: str, level: Level) -> Role:
    """As much of the level as the planner can play."""
    whole = role_of(level.starts)
    if is_pair(planner):
        return whole
    registry = Registry([planner])
    plays = registry.planners[registry.name_of(planner)].characters
    return whole if whole in plays else role_of([who for who in level.starts if who in plays] or level.starts)


def _as_typed(files: ParameterFiles, launch: Description, planner: str | None) -> tuple[str, dict[str, Any]]:
    """What to type for the same picture: the planner, and the parameters that have an effect with it."""
    files.apply(launch.nodes, without=[*RUN_CHOICES, "official", *(["planner"] if planner else [])])
    (composition,) = line_up([launch], {}, Registry(chosen_planners(launch).values()))
    values = {
        f"{spec.name}.{name}": each for spec in composition.nodes for name, each in spec.parameters.items()
    }
    return planner or "+".join(
        composition.planners[role] for role in ROLES if role in composition.planners
    ), values


def recorded(log: Log, episode: int) -> Run:
    levels = list(islice((each.message for each in log if isinstance(each.message, Level)), episode))
    if len(levels) < episode:
        raise UserError(f"{log.path} has {len(levels)} episodes, and so no episode {episode}")
    level, roster, held, begun = levels[-1], Roster(), HeldMoves(), 0
    run, whole = Run(level, [], is_recorded=True), role_of(level.starts)
    for packet in log:  # from its start: a node or a person may have come in an earlier episode
        held.add(packet)
        begun += isinstance(message := packet.message, Level)
        if begun > episode:
            break
        if isinstance(message, NodeInfo):
            roster.add(message.spec)
        elif max(begun, 1) < episode or message.episode not in (0, level.episode):
            continue  # in a late recording, latched messages may precede the first level
        elif isinstance(message, State) and message.has(whole):
            for who in held.moves if run.states else ():
                run.by_hand[who].add(run.states[-1].frame)
            run.states.append(message)
        elif isinstance(message, Replan):
            run.requests.append(message)
        elif isinstance(message, Markers | Plan | Status):
            role = roster.agent_of(packet.topic) or whole
            if role in (whole, *level.starts):
                run.plans[role].add(message)
    if not run.states:
        raise UserError(f"{log.path} holds no state of episode {episode}")
    return run
