"""Launch files, and the command line's changes to them."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from geofriends.msgs.errors import UserError, unknown
from geofriends.msgs.game import CHARACTERS
from geofriends.msgs.graph import NodeSpec
from geofriends.sim.levels import BUNDLED as BUNDLED_WORLDS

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

    def set_parameters(self, overrides: Mapping[str, Any]) -> None:
        """Each key is a node and one of its parameters, as in `controller.kp`."""
        for key, value in overrides.items():
            node, _, parameter = key.partition(".")
            if not parameter:
                raise UserError(f"{key}: name the node too, as in controller.kp:=4")
            for spec in self.select(node):
                spec.parameters[parameter] = value

    def select(self, name: str) -> list[NodeSpec]:
        found = [spec for spec in self.nodes if matches(name, spec)]
        if not found:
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


def load_description(source: str) -> Description:
    """Opens a launch file, or a bundled one by its name. Paths in it are relative to it."""
    path = BUNDLED.get(source, Path(source).expanduser())
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
        description = msgspec.convert(tomllib.loads(data.decode("utf-8-sig")), Description)
    except FileNotFoundError:
        raise UserError(f"{unknown('launch file', source, BUNDLED)}") from None
    except OSError as error:
        raise UserError(f"{source}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{source}: not UTF-8 text, which TOML must be; save it as UTF-8") from None
    except RecursionError:
        raise UserError(f"{source}: nested too deeply") from None
    except ValueError as error:
        raise UserError(f"{source}: {error}") from None

    names = [spec.name for spec in description.nodes] + [program.name for program in description.programs]
    if not names:
        raise UserError(f"{source}: it has no [[node]]")
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"{source}: {twice[0]} appears more than once")
    for spec in description.nodes:
        _anchor(spec, path.parent)
        controlled = [who for who in CHARACTERS if f"/{who}/controller" in names]
        if spec.kind == "simulator" and controlled:
            spec.parameters.setdefault("characters", controlled)
    for program in description.programs:
        program.folder = str(path.parent / program.folder)
    return description


def _anchor(spec: NodeSpec, folder: Path) -> None:
    # TOML reads `pid.kp = 4` as a table.
    for group in [name for name, value in spec.parameters.items() if isinstance(value, dict)]:
        spec.parameters |= {f"{group}.{name}": value for name, value in spec.parameters.pop(group).items()}
    for name in ("world", "log"):
        if isinstance(value := spec.parameters.get(name), str) and value not in BUNDLED_WORLDS:
            spec.parameters[name] = str(folder / Path(value).expanduser())
    spec.planners = tuple(
        str(folder / Path(each).expanduser()) if ":" in each else each for each in spec.planners
    )
