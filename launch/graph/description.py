"""Launch files, and the command line's changes to them."""

import itertools
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from geofriends.launch.graph.pairs import is_pair, singly
from geofriends.msgs.errors import UserError, unknown
from geofriends.msgs.files import contents
from geofriends.msgs.game import CHARACTERS, KEYBOARD, ROLES, Character, characters_of
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.runtime.kinds import KINDS, PER_CHARACTER, make_node
from geofriends.nodes.runtime.parameters import Parameters, short_name
from geofriends.nodes.runtime.reading import quoted, read
from geofriends.nodes.simulator.settings import Settings
from geofriends.sim.levels.reading import BUNDLED as BUNDLED_WORLDS

MAX_FILE_BYTES = 100_000
BUNDLED = {path.stem: path for path in sorted((Path(__file__).parent / "files").glob("*.toml"))}


class Program(Struct, forbid_unknown_fields=True):
    """A node that is a program of its own. It runs in `folder`, and finds the graph in GF_GRAPH."""

    name: Annotated[str, Meta(pattern="^/[^_]")]
    command: Annotated[list[str], Meta(min_length=1)]
    folder: str = "."


class Description(Struct, forbid_unknown_fields=True):
    nodes: list[NodeSpec] = field(default_factory=list, name="node")
    programs: list[Program] = field(default_factory=list, name="program")

    def set_parameters(self, overrides: Mapping[str, Any], flags: Mapping[str, str] | None = None) -> None:
        """Each key is a node and one of its parameters, as in `controller.kp`.

        They override the file, but one that the others override is refused. `flags` names keys in errors.
        """
        effects: dict[str, list[tuple[NodeSpec, str]]] = {}
        for key, value in overrides.items():
            node, _, name = key.partition(".")
            if not name:
                raise UserError(f"{key}: name the node too, as in controller.kp:=4")
            specs = self.select(node)
            for earlier, targets in effects.items():
                targets[:] = [(s, n) for s, n in targets if s not in specs or not covers(s.kind, name, n)]
                if not targets:
                    raise given_twice((flags or {}).get(earlier, earlier), key)
            effects[key] = [(spec, name) for spec in specs]
            # Kept with the node's name, it gets a hint that is not aimed at the others of its kind.
            is_one_of_many = len(specs) < len(self.select(specs[0].kind))
            for spec in specs:
                override(spec, key if is_one_of_many else name, value)

    def offer(self, planners: Sequence[str]) -> None:
        """As `--planner` does: the first plays, and a pair gives each character its half."""
        if not planners:
            return
        agents, offered = [spec for spec in self.nodes if spec.character], singly(planners)
        if not agents:
            raise UserError("--planner has no effect: the launch has no planner or controller")
        paired = is_pair(planners[0])
        if paired and {spec.character for spec in agents} != set(CHARACTERS):
            raise UserError(f"{planners[0]} is two planners, and the launch has no agent for each character")
        for spec in agents:
            first = offered[1 if paired and spec.character == "rectangle" else 0]
            spec.planners = tuple(dict.fromkeys([first, *offered, *spec.planners]))
            spec.parameters.pop("planner", None)

    def add(self, kind: str) -> NodeSpec:
        """The node of this kind, which is added if there is none."""
        if not any(spec.kind == kind for spec in self.nodes):
            self.nodes.append(NodeSpec(kind))
        return self.select(kind)[0]

    def seat_people(self) -> None:
        """An agent named `keyboard` has no nodes. The viewer holds its characters instead."""
        roles = {spec.character for spec in self.nodes if spec.character and spec.planners[:1] == (KEYBOARD,)}
        if people := [who for who in CHARACTERS if roles & {who, "both"}]:
            self.nodes = [spec for spec in self.nodes if spec.character not in roles]
            self.add("viewer").parameters["keyboard"] = people
        for spec in self.nodes:
            spec.planners = tuple(each for each in spec.planners if each != KEYBOARD)

    @property
    def people(self) -> list[Character]:
        """The characters that `seat_people` has given to the keyboard."""
        viewers = (spec for spec in self.nodes if spec.kind == "viewer")
        return [who for spec in viewers for who in CHARACTERS if who in spec.parameters.get("keyboard", ())]

    def follow_with(self, follower: str | None) -> None:
        """As `--follower` does: every controller gets it."""
        if follower is None:
            return
        controllers = [spec for spec in self.nodes if spec.kind == "controller"]
        if not controllers:
            raise UserError("--follower has no effect: it is for a controller")
        for spec in controllers:
            spec.follower = follower

    def check_followers(self) -> None:
        """Refuses a controller's own follower that would get no plan to play."""
        planners = {spec.character: spec for spec in self.nodes if spec.kind == "planner"}
        for follower in {spec.follower for spec in self.nodes if spec.follower}:
            from geofriends.nodes.agents.registry import Registry

            roles = [spec.character for spec in self.nodes if spec.follower == follower and spec.character]
            if all(role in planners for role in roles):  # otherwise the plans come from elsewhere
                registry = Registry((each for role in roles for each in planners[role].planners), follower)
                registry.check_followed((make_node(planners[r]).get_parameter("planner"), r) for r in roles)

    def simulator(self) -> Settings:
        """The simulator's parameters; their defaults if there is none."""
        given = next((spec.parameters for spec in self.nodes if spec.kind == "simulator"), {})
        settings: Settings = (
            Parameters({"": Settings()}, ["simulator", "/simulator"]).changed(given).groups[""]
        )
        return settings

    def select(self, name: str) -> list[NodeSpec]:
        found = [spec for spec in self.nodes if matches(name, spec)]
        if not found and any(program.name == absolute(name) for program in self.programs):
            raise UserError(
                f"{name} is a program; set its parameters in its `command`, or with --params-file"
            )
        if not found:
            role, _, kind = name.strip("/").partition("/")
            others = [spec.name for spec in self.nodes if spec.character and spec.kind == kind]
            if role in ROLES and others and (role == "both") != (others == [f"/both/{kind}"]):
                how = "no team plays" if role == "both" else "one team plays both characters"
                raise UserError(f"no node named {name!r}, since {how}; name {' or '.join(others)}")
            raise unknown("node", name, {each for spec in self.nodes for each in (spec.kind, spec.name)})
        return found

    def without(self, names: Iterable[str]) -> "Description":
        programs = {program.name: program for program in self.programs}
        dropped = [
            spec for name in names if not programs.pop(absolute(name), None) for spec in self.select(name)
        ]
        return Description([spec for spec in self.nodes if spec not in dropped], list(programs.values()))


def absolute(name: str) -> str:
    return "/" + name.strip("/")


def matches(name: str, spec: NodeSpec) -> bool:
    """A node is named in full, as /circle/planner, or by its kind, which means each of that kind."""
    return absolute(name) == spec.name or name == spec.kind


def covers(kind: str, later: str, earlier: str) -> bool:
    """Whether setting `later` on this kind of node leaves nothing of `earlier`, as `kp` does of `pid.kp`."""
    later, earlier = _without_node(kind, later), _without_node(kind, earlier)
    if later in (earlier, short_name(earlier)):
        return True
    (group, _, name), (other_group, _, other_name) = later.rpartition("."), earlier.rpartition(".")
    if name != other_name or (group and other_group) or "/" in group:
        return False
    if kind != "planner":
        return True
    from geofriends.nodes.planner import setup

    # The node's `timeout` is not a planner's `mine.timeout`.
    return name not in setup.Settings.__struct_fields__


def override(spec: NodeSpec, name: str, value: Any) -> None:
    kept = {old: each for old, each in spec.parameters.items() if not covers(spec.kind, name, old)}
    spec.parameters = kept | {name: value}


def given_twice(first: str, second: str) -> UserError:
    if first == second:
        return UserError(f"{first} is given twice; keep one")
    return UserError(f"{first} has no effect, since {second} sets it too; keep one")


def check_spec(spec: NodeSpec) -> None:
    """Refuses what this kind of node would ignore."""
    if spec.kind not in KINDS:
        raise unknown("node", spec.kind, KINDS)
    for what, value in (("character", spec.character), ("planners", spec.planners)):
        if value and spec.kind not in PER_CHARACTER:
            raise UserError(f"a {spec.kind} takes no {what}; only a planner and a controller do")
    if spec.follower and spec.kind != "controller":
        raise UserError(f"a {spec.kind} takes no follower; only a controller does")


def _without_node(kind: str, name: str) -> str:
    node, _, rest = name.partition(".")
    return rest if rest and node.lstrip("/") in (kind, *(f"{who}/{kind}" for who in ROLES)) else name


def is_launch_file(word: str) -> bool:
    return word.lower().endswith(".toml")


def load_launch(source: str, planners: Sequence[str]) -> Description:
    """A launch file with `--planner` applied. The bundled `both` gets a team if its planner can be one."""
    description = load_description(source)
    if source == "both" and _is_team(planners):
        description.nodes = [spec for spec in description.nodes if not spec.character]
        description.nodes += [NodeSpec(kind, "both") for kind in ("planner", "controller")]
    description.offer(planners)
    return description


def _is_team(planners: Sequence[str]) -> bool:
    from geofriends.nodes.agents.registry import Registry, first_planner

    if is_pair(first := first_planner(planners, "both")) or first == KEYBOARD:
        return False
    registry = Registry([first])
    return "both" in registry.planners[registry.name_of(first)].characters


def load_description(source: str) -> Description:
    """Opens a launch file, or a bundled one by its name. Paths in it are relative to it."""
    path = BUNDLED.get(source, Path(source).expanduser())
    if not path.exists():
        raise unknown("launch file", source, BUNDLED)
    with contents(path, source, MAX_FILE_BYTES) as data:
        description = msgspec.convert(tomllib.loads(data.decode("utf-8-sig")), Description)
        names = [spec.name for spec in description.nodes] + [program.name for program in description.programs]
        if not names:
            raise UserError("it has no [[node]]")
        if twice := [name for name in names if names.count(name) > 1]:
            raise UserError(f"{twice[0]} appears more than once")
        controlled = [who for role in ROLES if f"/{role}/controller" in names for who in characters_of(role)]
        if len(set(controlled)) < len(controlled):
            raise UserError("a character has two controllers")
        for spec in description.nodes:
            check_spec(spec)
            _flatten(spec)
            _anchor(spec, path.parent)
            if spec.kind == "simulator" and controlled:
                spec.parameters.setdefault("characters", controlled)
    for program in description.programs:
        program.folder = str(path.parent / program.folder)
    return description


def _flatten(spec: NodeSpec) -> None:
    """TOML reads `pid.kp = 4` as a table, and `controller.pid.kp = 4` as two."""
    tables = [spec.parameters]
    if isinstance(spec.parameters.get(spec.kind), dict):
        tables.append(spec.parameters.pop(spec.kind))
    given: list[tuple[str, Any]] = []
    for name, value in itertools.chain.from_iterable(table.items() for table in tables):
        is_group = isinstance(value, dict)
        given += [(f"{name}.{inner}", each) for inner, each in value.items()] if is_group else [(name, value)]
    for (earlier, _), (later, _) in itertools.combinations(given, 2):
        if covers(spec.kind, later, earlier):
            raise given_twice(earlier, later)
    # A string in TOML has had its quotes, so it is text whatever it looks like.
    spec.parameters = {
        _without_node(spec.kind, name): quoted(value) if isinstance(value, str) else value
        for name, value in given
    }


def _anchor(spec: NodeSpec, folder: Path) -> None:
    for name in ("world", "log", "official"):
        if (
            isinstance(value := spec.parameters.get(name), str)
            and value
            and not (name == "world" and value in BUNDLED_WORLDS)
        ):
            spec.parameters[name] = quoted(str(folder / Path(read(value, str)).expanduser()))
    spec.planners = tuple(
        str(folder / Path(each).expanduser()) if ":" in each else each for each in spec.planners
    )
    spec.follower = spec.follower and str(folder / Path(spec.follower).expanduser())
