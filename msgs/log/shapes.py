"""Fits free-form data to the small part of JSON Schema that Foxglove and Lichtblick read.

That part has one type for each field: no `$ref`, union, null or list of lists. They plot only the fields
that a schema names, and a follower names its signals as it plays, so the schema is learned from the data.
"""

import math
import re
from functools import cached_property
from typing import Any

import msgspec

MAX_FIELDS = 1000  # in one object; a map with more keys is data, and not a record
MAX_DEPTH = 20

_TYPES = {bool: "boolean", str: "string", bytes: "bytes", dict: "object", list: "array", tuple: "array"}


class Shape:
    """All that one field has held. Show it every value with `add`, and only then use the rest."""

    def __init__(self, depth: int = 0) -> None:
        self.type: str | None = None  # "mixed" if no one type fits
        self._has_gaps = False
        self._depth = depth
        self._fields: dict[str, Shape] = {}
        self._items: Shape | None = None

    def add(self, value: Any) -> None:
        value = _named(value)
        kind = _type_of(value)
        if kind is None:
            self._has_gaps = True
        elif kind != self.type:
            is_number = {kind, self.type} == {"integer", "number"}
            self.type = kind if self.type is None else "number" if is_number else "mixed"
        if kind == self.type == "object":
            for key, each in value.items():
                if (field := self._fields.get(str(key))) is None:
                    field = self._fields[str(key)] = Shape(self._depth + 1)
                field.add(each)
        elif kind == self.type == "array":
            self._items = self._items or Shape(self._depth + 1)
            for each in value:
                self._items.add(each)
        # A message itself has to stay an object.
        if self._depth and (len(self._fields) > MAX_FIELDS or self._depth == MAX_DEPTH):
            self.type, self._fields = "mixed", {}

    def schema(self) -> dict[str, Any]:
        match self.type:
            case "object":
                fields = {self._names[key]: each.schema() for key, each in self._fields.items() if each.type}
                return {"type": "object", "properties": fields}
            case "array" if items := self._items:
                wrapped = {"type": "object", "properties": {"value": items.schema()}}
                return {"type": "array", "items": wrapped if items._needs_wrapping else items.schema()}
            case "bytes":
                return {"type": "string", "contentEncoding": "base64"}
            case "mixed" | None:
                return {"type": "string"}
        return {"type": self.type}

    def fit(self, value: Any) -> Any:
        """One of the values that were added, as the schema describes it."""
        match self.type:
            case "object":
                present = ((str(key), each) for key, each in _named(value).items() if _type_of(each))
                return {self._names[key]: self._fields[key].fit(each) for key, each in present}
            case "array" if (items := self._items) and items._needs_wrapping:
                return [{"value": items.fit(each)} if _type_of(each) else {} for each in value]
            case "array" if items := self._items:
                return [items.fit(each) for each in value]
            case "mixed" if not isinstance(value, str):
                return _as_text(value)
        return value

    @property
    def _needs_wrapping(self) -> bool:
        """Whether these values can be a list's items only inside objects."""
        return self.type in ("array", "bytes") or self._has_gaps

    @cached_property
    def _names(self) -> dict[str, str]:
        """Each key as a name that a plot's path can hold."""
        names: dict[str, str] = {}
        taken = set(self._fields)
        for key in self._fields:
            name = re.sub(r"[^\w-]", "_", key, flags=re.ASCII) or "_"
            while name != key and name in taken:
                name += "_"
            names[key] = name
            taken.add(name)
        return names


def _named(value: Any) -> Any:
    """A `Point` with its x and y. No other pair of floats is decoded as a tuple."""
    if type(value) is tuple and len(value) == 2 and type(value[0]) is type(value[1]) is float:
        return {"x": value[0], "y": value[1]}
    return value


def _type_of(value: Any) -> str | None:
    """None for what is left out, since JSON has no infinity or NaN."""
    if type(value) is float:
        return "number" if math.isfinite(value) else None
    if type(value) is int:
        return "integer" if abs(value) < 2**31 else "number"  # Lichtblick's integer has 32 bits
    return None if value is None else _TYPES.get(type(value), "mixed")


def _as_text(value: Any) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except TypeError:  # a key that JSON cannot have
        return repr(value)
