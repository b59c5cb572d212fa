"""A type's definition as text, laid out as a ROS 2 message's is: `type name default  # comment`."""

import contextlib
import inspect
import re
from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import inspect as types

from geofriends.msgs.agent import Plan
from geofriends.msgs.plain import plain

Comments = Literal["none", "top", "all"]  # `top` leaves out those of nested types
_Record = types.StructType | types.DataclassType | types.TypedDictType | types.NamedTupleType

_NAMES = {types.IntType: "int64", types.FloatType: "float64", types.StrType: "string", types.NoneType: "null"}
_BOUNDS = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<", "min_length": "length >=", "max_length": "length <="}
_NOTES: dict[tuple[type, str], str] = {
    (Plan, "route"): "one of the routes in `gf interface list`, as its `type` says"
}


def definition(kind: type, comments: Comments = "top") -> Iterator[str]:
    """Its lines. A nested type's fields follow the field that has it, indented by a tab."""
    return _lines(_record(kind), comments, ())


def nested_types(kind: type) -> list[type]:
    """The type, and every one inside it."""
    found = [_record(kind)]
    for record in found:
        inner = (part for field in record.fields for part in _parts(field.type) if isinstance(part, _Record))
        found.extend(part for part in inner if all(part.cls is not each.cls for each in found))
    return [each.cls for each in found]


def _record(kind: type) -> _Record:
    record = types.type_info(kind)
    assert isinstance(record, _Record)
    return record


def _lines(record: _Record, comments: Comments, around: tuple[type, ...]) -> Iterator[str]:
    commented = comments == "all" or (comments == "top" and not around)
    if commented and record.cls.__doc__:
        yield from (f"# {line}".rstrip() for line in inspect.cleandoc(record.cls.__doc__).splitlines())
    if isinstance(record, types.StructType) and record.tag is not None:
        yield f"{_spelled(types.type_info(type(record.tag)))} {record.tag_field}={_json(record.tag)}"
    remarks, around = _remarks(record.cls) if commented else {}, (*around, record.cls)
    for field in record.fields:
        line = f"{_spelled(field.type)} {field.encode_name}{_default(field)}"
        notes = [remarks.get(field.name), _NOTES.get((record.cls, field.name)), *_limits(field.type)]
        comment = "; ".join(dict.fromkeys(filter(None, notes)))
        yield f"{line}  # {comment}" if commented and comment else line
        nested = {part.cls: part for part in _parts(field.type) if isinstance(part, _Record)}
        for kind, inner in nested.items():
            lines = () if kind in around else _lines(inner, comments, around)  # a type may hold itself
            if len(nested) > 1:
                yield f"\t{kind.__name__}:"
            yield from ("\t" * min(len(nested), 2) + line for line in lines)


def _spelled(kind: types.Type) -> str:
    match kind:
        case types.Metadata():
            return _spelled(kind.type)
        case types.UnionType():
            return "|".join(dict.fromkeys(map(_spelled, kind.types)))
        case types.LiteralType() | types.EnumType():
            return "|".join(map(_json, _choices(kind)))
        case types.CollectionType():
            item = _spelled(kind.item_type)
            return f"({item})[]" if "|" in item else f"{item}[]"
        case types.TupleType():
            items = [_spelled(each) for each in kind.item_types]
            is_even = len(set(items)) == 1 and "|" not in items[0]
            return f"{items[0]}[{len(items)}]" if is_even else f"[{','.join(items)}]"
        case types.DictType():
            return f"map<{_spelled(kind.key_type)},{_spelled(kind.value_type)}>"
    if isinstance(kind, _Record | types.CustomType):
        return str(kind.cls.__name__)
    return _NAMES.get(type(kind)) or type(kind).__name__.removesuffix("Type").lower()


def _parts(kind: types.Type) -> Iterator[types.Type]:
    """The type and those that it is made of, down to the records."""
    yield kind
    inner: tuple[types.Type, ...] = ()
    match kind:
        case types.Metadata(type=part) | types.CollectionType(item_type=part):
            inner = (part,)
        case types.UnionType(types=inner) | types.TupleType(item_types=inner):
            pass
        case types.DictType():
            inner = kind.key_type, kind.value_type
    for part in inner:
        yield from _parts(part)


def _limits(kind: types.Type) -> Iterator[str]:
    for part in _parts(kind):
        if isinstance(part, types.Metadata):
            yield (part.extra_json_schema or {}).get("description", "")
        elif pattern := getattr(part, "pattern", None):
            yield f"matches {pattern}"
        bounds = ((sign, getattr(part, name, None)) for name, sign in _BOUNDS.items())
        # The largest limits only keep out what is not finite, or would overflow.
        yield ", ".join(f"{sign} {n:.10g}" for sign, n in bounds if n is not None and abs(n) < 1e9)


def _choices(kind: types.LiteralType | types.EnumType) -> list[Any]:
    return list(kind.values) if isinstance(kind, types.LiteralType) else [each.value for each in kind.cls]


def _default(field: types.Field) -> str:
    if field.default_factory is not msgspec.NODEFAULT:
        return f" {_json(field.default_factory())}"
    return "" if field.default in (msgspec.NODEFAULT, msgspec.UNSET) else f" {_json(field.default)}"


def _json(value: Any) -> str:
    return msgspec.json.encode(plain(value)).decode()


def _remarks(kind: type) -> dict[str, str]:
    """The comments at the ends of the fields' lines, where the source is at hand."""
    remarks: dict[str, str] = {}
    for each in reversed(kind.__mro__):
        with contextlib.suppress(OSError, TypeError):
            remarks |= re.findall(r"^ +(\w+): .*?  # (.*)$", inspect.getsource(each), re.MULTILINE)
    return remarks
