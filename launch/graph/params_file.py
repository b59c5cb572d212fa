"""Parameter files, in the YAML of ROS 2. docs/launch.md has the rules."""

import difflib
import json
import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from geofriends.launch.graph.description import MAX_FILE_BYTES, absolute, given_twice, override
from geofriends.msgs.errors import UserError
from geofriends.msgs.files import contents
from geofriends.msgs.graph import NodeSpec
from geofriends.nodes.runtime import reading
from geofriends.nodes.runtime.kinds import parameters_of
from geofriends.nodes.runtime.parameters import Parameters, short_name

KEY = "ros__parameters"
FOR_PROGRAMS = "GF_PARAMS_FILES"  # the variable in which a launch names its files, a line each
# What a benchmark or a picture chooses by its own options.
RUN_CHOICES = ("world", "level", "seed", "characters", "paused", "realtime", "speed")

_log = logging.getLogger("gf")


@dataclass
class _Section:
    """What one file says to the nodes of one name, kind or wildcard."""

    source: str
    pattern: str
    tree: dict[Any, Any]

    @property
    def is_general(self) -> bool:
        return "*" in self.pattern or "/" not in self.pattern

    def matches(self, node: str) -> bool:
        """A lone word also means each node of that kind, as it does on the command line."""
        return self.pattern == node.rpartition("/")[2] or bool(self._regex.fullmatch(node))

    def values(self, nodes: Sequence[Parameters], has_others: bool) -> list[dict[str, str]]:
        """What each of the nodes that it matches gets, by full name. `has_others` if there may be more."""
        found: list[dict[str, str]] = []
        used, refusals = set[str](), dict[str, UserError]()
        for parameters in nodes:
            given: dict[str, tuple[str, str]] = {}
            for name, text in _flattened(self.tree, parameters):
                try:
                    full = parameters.full_names(name)[0]
                except UserError as error:
                    refusals.setdefault(name, error)
                    continue
                if full in given:
                    raise self.error(given_twice(given[full][0], name))
                given[full] = name, text
                used.add(name)
            # A short name sets every group that shares it, so a qualified one has to come after.
            ordered = sorted(given.values(), key=lambda pair: "/" in pair[0].rpartition(".")[0])
            found.append({full: text for name, text in ordered for full in parameters.full_names(name)})
        unused = {n: e for n, e in refusals.items() if not any(f"{n}.".startswith(f"{u}.") for u in used)}
        if unused and has_others and self.is_general:
            self.warn(f"left out here, as unknown: {', '.join(unused)}")
        else:
            self._report(unused, {each for node in nodes for each in _group_names(node)})
        return found

    def error(self, cause: object) -> UserError:
        return UserError(f"{self.source}, under {self.pattern}: {cause}")

    def warn(self, text: str) -> None:
        _log.warning("%s", self.error(text))

    def _report(self, unused: Mapping[str, UserError], groups: Collection[str]) -> None:
        """A whole group may be missing with good reason: its planner or follower was not named this time."""
        for name, error in unused.items():
            if "." not in name or any(name.startswith(f"{group}.") for group in groups):
                raise self.error(error)
        for group in dict.fromkeys(name.partition(".")[0] for name in unused):
            advice = _hint(group, groups) or "; name its file with --planner or --follower to use it"
            self.warn(f"the group {group!r} is left out, as the node has none of that name{advice}")

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        """`*` is one part of a name, and `**` any number of them."""
        parts = re.sub(r"(/\*\*(?![^/]))+", "/**", absolute(self.pattern))[1:].split("/")
        wildcards = {"*": "/[^/]+", "**": "(/[^/]+)*"}
        return re.compile("".join(wildcards.get(part) or f"/{re.escape(part)}" for part in parts))


class ParameterFiles:
    """A later file overrides an earlier one. Within a file, a node's own name overrides a wildcard."""

    def __init__(self, paths: Iterable[str] | None, wildcards: bool = True) -> None:
        self._files = {path: _read(path) for path in paths or ()}
        self._sections = [
            section
            for path in paths or ()
            for section in sorted(self._files[path], key=lambda section: not section.is_general)
            if wildcards or "*" not in section.pattern
        ]

    def apply(
        self,
        nodes: Sequence[NodeSpec],
        without: Collection[str] = (),
        programs: Collection[str] = (),
        alone: bool = False,
    ) -> None:
        """Sets parameters, less those named in `without`, on the nodes of one launch or of several.

        A value that a node would have anyway is not set, so a dump acts as just the changes in it.
        `programs` read the files by themselves. A node that is `alone` is not all that the files are for.
        """
        names = list(dict.fromkeys([*(spec.name for spec in nodes), *programs]))
        self.require(names)
        named = [spec for spec in nodes if any(section.matches(spec.name) for section in self._sections)]
        known = [(spec, old, dict[str, str]()) for spec in named if (old := parameters_of(spec))]
        for section in self._sections:
            if matched := [(old, given) for spec, old, given in known if section.matches(spec.name)]:
                has_others = alone or any(map(section.matches, programs))
                found = section.values([old for old, _ in matched], has_others)
                for (_, given), values in zip(matched, found, strict=True):
                    given |= values
            elif not alone and not any(map(section.matches, names)):
                section.warn(f"left out, as there is no such node here{_hint(section.pattern, names)}")
        for spec, old, given in known:
            try:
                changes = old.changes(_in_order({n: text for n, text in given.items() if n not in without}))
            except UserError as error:
                raise self.error(spec.name, error) from None
            for name, value in changes.items():
                override(spec, name, value)

    def values_for(self, node: str, parameters: Parameters) -> dict[str, str]:
        """What the files give one node, each value as it would be typed."""
        found = (each.values([parameters], True)[0] for each in self._sections if each.matches(node))
        return _in_order({name: text for values in found for name, text in values.items()})

    def require(self, nodes: Collection[str]) -> None:
        """Refuses a file that has nothing for any of these nodes."""
        heard = {each.source for each in self._sections if any(map(each.matches, nodes))}
        for path, sections in self._files.items():
            if path not in heard:
                named = ", ".join(section.pattern for section in sections)
                raise UserError(f"{path} has no parameters for {' or '.join(nodes)}; it names {named}")

    def error(self, node: str, cause: object) -> UserError:
        sources = dict.fromkeys(section.source for section in self._sections if section.matches(node))
        return UserError(f"{' or '.join(sources)}, for {node}: {cause}")


def section_for(values: Mapping[str, Any]) -> dict[str, Any]:
    """What stands under a node's name to give it these values, with each group nested."""
    tree: dict[str, Any] = {}
    for name, value in values.items():
        group, _, field = name.rpartition(".")
        if group and group not in values:
            tree.setdefault(group, {})[field] = value
        else:
            tree[name] = value
    return {KEY: tree}


def _flattened(tree: dict[Any, Any], parameters: Parameters, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Dotted names, with values as typed. A map is a group, unless a parameter has its name."""
    for key, value in tree.items():
        name = f"{prefix}{key}"
        is_group = name in _group_names(parameters)
        if isinstance(value, dict) and (is_group or not parameters.has(name)):
            yield from _flattened(value, parameters, f"{name}.")
        elif not (is_group and reading.is_null(value)):  # all its lines may be comments
            yield name, reading.as_typed(value)


def _in_order(values: dict[str, str]) -> dict[str, str]:
    """`a.count` is one group's full name, and may be the short name of `idle/a.count` too."""
    return dict(sorted(values.items(), key=lambda item: "/" in item[0]))


def _group_names(parameters: Parameters) -> set[str]:
    return {each for group in parameters.groups if group for each in (group, short_name(group))}


def _hint(name: str, known: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(name, sorted(known), n=1)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""


def _read(source: str) -> list[_Section]:
    with contents(Path(source).expanduser(), source, MAX_FILE_BYTES) as data:
        if not (tree := reading.parse(data.decode(json.detect_encoding(data)))):  # YAML has JSON's encodings
            raise ValueError("it is empty")
        sections, seen = [_Section(source, *each) for each in _by_node(tree, "")], set()
        for section in sections:
            if (key := (absolute(section.pattern), section.is_general)) in seen:
                raise given_twice(section.pattern, section.pattern)
            seen.add(key)
    return sections


def _by_node(tree: Any, name: str) -> Iterator[tuple[str, dict[Any, Any]]]:
    """The keys above `ros__parameters` are the parts of a node's name."""
    if not isinstance(tree, dict) or not tree:
        raise ValueError(f"expected a node's name, `{KEY}:` under it, and the parameters under that")
    for key, inner in tree.items():
        if key == KEY and not name:
            raise ValueError(f"`{KEY}:` must be indented under a node's name, or under /** for every node")
        if key == KEY and not (isinstance(inner, dict) or reading.is_null(inner)):
            raise ValueError(f"under {name}, `{KEY}:` must hold lines such as `name: value`, with the space")
        if key == KEY:
            yield name, inner if isinstance(inner, dict) else {}
        elif re.fullmatch(r"ros_*param\w*", str(key), re.IGNORECASE):
            raise ValueError(f"found {key!r}; did you mean {KEY!r}, with two underscores?")
        elif isinstance(inner, dict):
            yield from _by_node(inner, f"{name.rstrip('/')}/{str(key).lstrip('/')}" if name else str(key))
        else:
            raise ValueError(f"{key!r} must be indented under a node's name and `{KEY}:`")
