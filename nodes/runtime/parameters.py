"""A node's parameters: the fields of a few typed structs, read and set by name."""

import copy
import difflib
import math
import reprlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from geofriends.msgs.errors import UserError
from geofriends.msgs.plain import plain
from geofriends.nodes.runtime.reading import fit, portable, read


class Parameters:
    """The group `""` is the node's own. Any other prefixes its fields, as in `pid.kp`.

    A group's short name follows its last slash: `pid.kp` sets `idle/pid.kp` too.
    A name may also begin with one of `nodes`, as it does in `gf launch`. Hints use the first.
    """

    def __init__(self, groups: Mapping[str, Struct], nodes: Sequence[str] = ()) -> None:
        self.groups: dict[str, Any] = dict(groups)
        self._prefixes = [f"{node}." for node in nodes]
        self.given: dict[str, Any] = {}  # by full name, as they came

    def values(self) -> dict[str, Any]:
        return {name: plain(getattr(self.groups[g], field)) for name, g, field in self._fields()}

    def describe(self) -> list[dict[str, Any]]:
        """Each parameter's name, value, and JSON Schema (type, range and description)."""
        types = {g: {f.name: f.type for f in msgspec.structs.fields(s)} for g, s in self.groups.items()}
        values = self.values()
        return [
            {"name": name, "value": values[name], "schema": msgspec.json.schema(types[group][field])}
            for name, group, field in self._fields()
        ]

    def full_names(self, name: str) -> list[str]:
        """All that `name` sets. The group may be left out where only one short name has the field."""
        prefix = next((each for each in self._prefixes if name.startswith(each)), "")
        bare = name.removeprefix(prefix)
        matches = self._matches(name) or self._matches(bare)
        prefix = prefix or next(iter(self._prefixes), "")
        if not matches:
            raise UserError(f"no parameter named {bare!r}; {self._hint(bare, prefix)}")
        if len(choices := dict.fromkeys(prefix + short_name(each) for each in matches)) > 1:
            raise UserError(f"the parameter {bare!r} could be {' or '.join(choices)}")
        return matches

    def has(self, name: str) -> bool:
        return bool(self._matches(name))

    def changes(self, wanted: Mapping[str, Any]) -> dict[str, Any]:
        """What `changed` would really change, by full name, in a form and an order that it takes."""
        old, new = self.values(), self.changed(wanted).values()
        moved = {short_name(name) for name in new if not _is_same(new[name], old[name])}
        # A full name may be the short name of others, which then have to be set after it.
        names = sorted((name for name in new if short_name(name) in moved), key=lambda name: "/" in name)
        return {name: portable(new[name]) for name in names}

    def changed(self, changes: Mapping[str, Any]) -> "Parameters":
        """A copy with these values. One of the wrong type or range is refused.

        A string is text as a person typed it, which the parameter's own type reads.
        """
        return self._with({full: value for name, value in changes.items() for full in self.full_names(name)})

    def with_groups(self, groups: Mapping[str, Struct]) -> "Parameters":
        """A copy with these groups' fresh defaults, and on them the values that were given."""
        fresh = copy.copy(self)
        fresh.groups = self.groups | dict(groups)
        group_of = {name: group for name, group, _ in fresh._fields()}
        fresh.given = {name: value for name, value in self.given.items() if name in group_of}
        return fresh._with({name: value for name, value in fresh.given.items() if group_of[name] in groups})

    def only(self, groups: Collection[str]) -> "Parameters":
        new = copy.copy(self)
        new.groups = {name: group for name, group in self.groups.items() if name in groups}
        return new.with_groups({})

    def _with(self, given: Mapping[str, Any]) -> "Parameters":
        new = copy.copy(self)
        new.groups, new.given = dict(self.groups), self.given | dict(given)
        for group, struct in self.groups.items():
            names = {field: name for name, g, field in self._fields() if g == group and name in given}
            if not names:
                continue
            fields = [field for field in msgspec.structs.fields(struct) if field.name in names]
            values = {
                f.encode_name: _checked(names[f.name], given[names[f.name]], f.type, getattr(struct, f.name))
                for f in fields
            }
            try:  # all at once, since a struct may check its fields against each other
                new.groups[group] = msgspec.convert(plain(struct) | values, type(struct))
            except ValueError as error:
                old = plain(struct)
                moved = [f for f in fields if values[f.encode_name] != old.get(f.encode_name)] or fields
                shown = ", ".join(f"{names[f.name]}:={values[f.encode_name]}" for f in moved)
                raise UserError(f"cannot set {shown}: {error}") from None
        return new

    def _matches(self, name: str) -> list[str]:
        names = [full for full, _, _ in self._fields()]
        named = [full for full in names if name in (full, short_name(full))]
        named.sort(key=lambda full: full != name)
        return named or [full for full, _, field in self._fields() if field == name]

    def _hint(self, name: str, prefix: str) -> str:
        spellings = {field: short_name(full) for full, _, field in reversed(list(self._fields()))}
        spellings |= {each: each for full, _, _ in self._fields() for each in (full, short_name(full))}
        if nearest := difflib.get_close_matches(name, spellings, n=1):
            return f"did you mean {prefix + spellings[nearest[0]]!r}?"
        return f"there are: {', '.join(prefix + each for each in sorted(set(spellings.values()))) or 'none'}"

    def _fields(self) -> Iterator[tuple[str, str, str]]:
        for group, struct in self.groups.items():
            for field in struct.__struct_fields__:
                yield f"{group}.{field}" if group else field, group, field


def short_name(name: str) -> str:
    return name.rpartition("/")[2]


def is_finite(value: Any) -> bool:
    """Whether no number anywhere in the value is infinite or NaN."""
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, Struct):
        value = msgspec.structs.astuple(value)
    elif isinstance(value, dict):
        value = list(value.values())
    return not isinstance(value, list | tuple) or all(map(is_finite, value))


def _is_same(value: Any, other: Any) -> bool:
    return value == other or repr(value) == repr(other)  # a NaN is not equal to itself


def _checked(name: str, value: Any, annotation: Any, old: Any) -> Any:
    try:
        value = read(value, annotation) if isinstance(value, str) else fit(plain(value), annotation)
        if not is_finite(value) and msgspec.msgpack.encode(value) != msgspec.msgpack.encode(plain(old)):
            raise ValueError("it is not a finite number")  # but a default may be, and so a dump too
        msgspec.convert(value, annotation)
    except (TypeError, ValueError) as error:
        advice = "; put text in quotes" if str(error).startswith("Expected `str") else ""
        raise UserError(f"{name} cannot be {reprlib.repr(value)}: {error}{advice}") from None
    return value
