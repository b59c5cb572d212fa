"""A node's parameters: the fields of a few typed structs, read and set by name."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from geofriends.msgs.errors import UserError, unknown


class Parameters:
    """The group `""` is the node's own. Any other prefixes its fields, as in `pid.kp`."""

    def __init__(self, groups: Mapping[str, Struct]) -> None:
        self.groups: dict[str, Any] = dict(groups)

    def values(self) -> dict[str, Any]:
        return {
            name: msgspec.to_builtins(getattr(self.groups[g], field)) for name, g, field in self._fields()
        }

    def describe(self) -> list[dict[str, Any]]:
        """Each parameter's name, value, and JSON Schema (type, range and description)."""
        types = {g: {f.name: f.type for f in msgspec.structs.fields(s)} for g, s in self.groups.items()}
        values = self.values()
        return [
            {"name": name, "value": values[name], "schema": msgspec.json.schema(types[group][field])}
            for name, group, field in self._fields()
        ]

    def full_name(self, name: str) -> str:
        """The prefix may be left out where only one group has the field."""
        names = [full for full, _, _ in self._fields()]
        matches = [name] if name in names else [full for full, _, field in self._fields() if field == name]
        if len(matches) > 1:
            raise UserError(f"the parameter {name!r} could be {' or '.join(matches)}")
        if not matches:
            raise unknown("parameter", name, names)
        return matches[0]

    def changed(self, changes: Mapping[str, Any]) -> "Parameters":
        """A copy with these values. One of the wrong type or range is refused."""
        groups = dict(self.groups)
        for name, value in changes.items():
            name = self.full_name(name)
            group, _, field = name.rpartition(".")
            try:
                fields = msgspec.to_builtins(groups[group]) | {field: value}
                groups[group] = msgspec.convert(fields, type(groups[group]))
                if not is_finite(groups[group]):
                    raise ValueError("it is not a finite number")
            except ValueError as error:
                reason = str(error).removesuffix(f" - at `$.{field}`")
                raise UserError(f"{name} cannot be {value!r}: {reason}") from None
        return Parameters(groups)

    def _fields(self) -> Iterator[tuple[str, str, str]]:
        for group, struct in self.groups.items():
            for field in struct.__struct_fields__:
                yield f"{group}.{field}" if group else field, group, field


def is_finite(value: Any) -> bool:
    """Whether no number anywhere in the value is infinite or NaN."""
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, Struct):
        value = msgspec.structs.astuple(value)
    elif isinstance(value, dict):
        value = list(value.values())
    return not isinstance(value, list | tuple) or all(map(is_finite, value))
