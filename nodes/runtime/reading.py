"""Reads a value as a person typed it: YAML, in which the wanted type decides what a bare word is."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import inspect as types

MAX_CHARACTERS = 100_000
MAX_DEPTH = 64
# Unlike YAML 1.1's, these have no octal and no base 60, and need no dot or digit for show.
NUMBER = re.compile(r"[-+]?(\d+(_\d+)*(\.\d*)?|\.\d+)([eE][-+]?\d+)?\Z")
_HEXADECIMAL = re.compile(r"[-+]?0x[0-9a-fA-F]+\Z")
_WORDS: dict[str, Any] = {
    spelling: value
    for words, value in (
        ("true yes on", True),
        ("false no off", False),
        ("null ~", None),
        (".inf +.inf", float("inf")),
        ("-.inf", float("-inf")),
    )
    for word in words.split()
    for spelling in (word, word.upper(), word.title())
} | dict.fromkeys((".nan", ".NaN", ".NAN"), float("nan"))
_QUOTED = re.compile(r"""'([^']|'')*'|"([^"\\]|\\.)*["]""", re.DOTALL)
_SEQUENCES = types.CollectionType, types.TupleType, types.NamedTupleType
_RECORDS = types.StructType, types.DataclassType, types.TypedDictType
_ANY = types.AnyType()
_PLAINER = {  # by a part of PyYAML's own words
    "character '\\t'": "found a tab, where YAML takes only spaces",
    "mapping values are not": "found a stray `:`; check the indentation, and the space after each colon",
    "<block mapping start>": "the indentation does not match the lines above",
}


class _Bare(str):
    """A word without quotes, whose meaning is still open."""


_BLANK = _Bare("null")  # where no value was written


def read(text: str, annotation: Any = Any, limit: int = MAX_CHARACTERS) -> Any:
    """Plain data, for `msgspec.convert` to check. Raises `ValueError` if the text is no value at all."""
    if len(text) > limit:
        raise ValueError(f"it is longer than the limit of {limit:,} characters")
    wanted = types.type_info(annotation)
    options = _options(wanted)
    nests = any(isinstance(each, (*_SEQUENCES, *_RECORDS, types.DictType)) for each in options)
    is_text = _takes(options, text) or any(isinstance(each, types.LiteralType) for each in options)
    is_yaml = _QUOTED.fullmatch(text) or (nests and text.startswith(("[", "{", "- ")))
    try:
        bare = (is_text and not is_yaml) or NUMBER.match(text) or text in _WORDS
        value = _fit(_Bare(text) if bare else parse(text), wanted)
        msgspec.msgpack.encode(value)  # it has to fit in a message
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except OverflowError:
        raise ValueError("the number is too large") from None
    return value


def fit(value: Any, annotation: Any) -> Any:
    """Data that was read without its type, with `1e3` as an integer where one is wanted."""
    return _fit(value, types.type_info(annotation))


def quoted(text: str) -> str:
    """What to type for this very text, whatever else the wanted type allows."""
    is_plain = isinstance(_meaning(text), str) and not text.startswith(("'", '"', "[", "{", "- "))
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def as_typed(value: Any) -> str:
    """What to type for a part of what `parse` gave, so that `read` can take it once its type is known."""
    if value is _BLANK:
        return ""
    return str(value) if isinstance(value, _Bare) else _in_flow(value)


def portable(value: Any) -> Any:
    """A parameter's value, in a form that means the same after a journey through JSON."""
    if isinstance(value, str):
        return quoted(value)
    return value if _has_only_text_keys(value) else _in_flow(value)


def _has_only_text_keys(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, str) and _has_only_text_keys(each) for key, each in value.items())
    return not isinstance(value, list | tuple) or all(map(_has_only_text_keys, value))


def is_null(value: Any) -> bool:
    """Whether a part of what `parse` gave is blank, or null."""
    return isinstance(value, _Bare) and _meaning(value) is None


def parse(text: str) -> Any:
    """Maps, lists and text, with the meaning of bare words left open. Raises `ValueError`."""
    import yaml

    events = yaml.parse(text.rstrip().removesuffix("\n---"), yaml.BaseLoader)  # as `gf topic echo` ends
    event: Any = None

    def values(depth: int) -> Iterator[Any]:
        """Up to the end of the list, the map or the document that has just begun."""
        nonlocal event
        for event in events:
            tag = (getattr(event, "tag", None) or "!").removeprefix("tag:yaml.org,2002:")
            match type(event).__name__.removesuffix("Event"), tag:
                case "SequenceEnd" | "MappingEnd" | "DocumentEnd", _:
                    return
                case "Alias", _:
                    raise ValueError("aliases are not allowed")
                case _ if depth == MAX_DEPTH:
                    raise ValueError(f"it is nested too deeply: the limit is {MAX_DEPTH}")
                case "Scalar", _ if event.implicit[0] or tag in ("int", "float", "bool", "null"):
                    yield _Bare(event.value) if event.value else _BLANK
                case "Scalar", "!" | "str":
                    yield event.value
                case "Scalar", "binary":
                    yield base64.b64decode("".join(event.value.split()), validate=True)
                case "SequenceStart", "!" | "seq":
                    yield list(values(depth + 1))
                case "MappingStart", "!" | "map":
                    yield _as_map(values(depth + 1))
                case _ if tag != "!":
                    raise ValueError(f"the tag {event.tag} is not allowed")

    try:
        found = list(values(0))
        if isinstance(event := next(events, None), yaml.DocumentStartEvent):
            raise ValueError("found a second document; remove the `---`")
    except (ValueError, yaml.YAMLError) as error:
        problem = getattr(error, "problem", str(error).partition("\n")[0])
        cause = next((words for sign, words in _PLAINER.items() if sign in problem), problem)
        mark = getattr(error, "problem_mark", event and event.start_mark)
        line = f"line {mark.line + 1}: " if mark and "\n" in text.strip() else ""
        raise ValueError(line + cause) from None
    return found[0] if found else None


def _in_flow(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_in_flow(key)}: {_in_flow(each)}' for key, each in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_in_flow, value))}]"
    if isinstance(value, bytes):
        return f"!!binary '{base64.b64encode(value).decode()}'"
    is_word = isinstance(value, _Bare) and not isinstance(_meaning(value), str)
    return str(value) if is_word else json.dumps(value, ensure_ascii=False)


def _as_map(items: Iterator[Any]) -> dict[Any, Any]:
    """From keys and values in turn."""
    found: dict[Any, Any] = {}
    for key in items:
        if isinstance(key, list | dict):
            raise ValueError("a key must be a word or a number")
        if key in found:
            raise ValueError(f"the key {key!r} is given twice")
        found[key] = next(items)
    return found


def _meaning(word: str) -> Any:
    if NUMBER.match(word):
        return float(word) if set(word) & set(".eE") else int(word)
    return int(word, 16) if _HEXADECIMAL.match(word) else _WORDS.get(word, str(word))


def _fit(value: Any, wanted: types.Type) -> Any:
    options = _options(wanted)
    if isinstance(value, list | tuple):
        return [_fit(each, _part(options, index, _SEQUENCES)) for index, each in enumerate(value)]
    if isinstance(value, dict):
        keys = next((each.key_type for each in options if isinstance(each, types.DictType)), _ANY)
        if any(isinstance(each, _RECORDS) for each in options):
            keys = types.StrType()
        maps = *_RECORDS, types.DictType
        return _as_map(x for k, v in value.items() for x in (_key(k, keys), _fit(v, _part(options, k, maps))))
    meant = _meaning(value) if isinstance(value, _Bare) else value
    readings = [meant]
    if isinstance(meant, float) and meant.is_integer() and abs(meant) <= 2**53:
        readings.append(int(meant))
    if isinstance(value, _Bare):
        readings.append(str(value))
    return next((each for each in readings if _takes(options, each)), meant)


def _key(key: Any, wanted: types.Type) -> Any:
    """In TOML and in JSON every key is text, also one that stands for a number."""
    options = _options(wanted)
    is_open = isinstance(key, str) and wanted != _ANY and not _takes(options, str(key))
    return _fit(_Bare(key) if is_open else key, wanted)


def _options(wanted: types.Type) -> list[types.Type]:
    if isinstance(wanted, types.Metadata):
        return _options(wanted.type)
    if isinstance(wanted, types.UnionType):
        return [option for each in wanted.types for option in _options(each)]
    return [wanted]


def _takes(options: list[types.Type], value: Any) -> bool:
    """Whether one of these types is meant for this number, word or text."""
    fitting = {
        str: types.StrType,
        int: (types.IntType, types.FloatType),
        float: types.FloatType,
        bool: types.BoolType,
        type(None): types.NoneType,
    }.get(type(value), ())
    choices = [choice for each in options if isinstance(each, types.LiteralType) for choice in each.values]
    choices += [member.value for each in options if isinstance(each, types.EnumType) for member in each.cls]
    is_choice = any(type(choice) is type(value) and choice == value for choice in choices)
    return is_choice or any(isinstance(each, fitting) for each in options)  # type: ignore[arg-type]


def _part(options: list[types.Type], key: Any, kinds: tuple[type, ...]) -> types.Type:
    """The type of what a list holds at this index, or a map at this key."""
    parts: list[types.Type] = []
    for each in options:
        match each if isinstance(each, kinds) else None:
            case types.CollectionType(item_type=part) | types.DictType(value_type=part):
                parts.append(part)
            case types.TupleType(item_types=items):
                parts += items[key : key + 1]
            case types.NamedTupleType(fields=fields):
                parts += [field.type for field in fields[key : key + 1]]
            case (
                types.StructType(fields=fields)
                | types.DataclassType(fields=fields)
                | types.TypedDictType(fields=fields)
            ):
                parts += [field.type for field in fields if field.encode_name == key]
    return types.UnionType(tuple(parts)) if parts else _ANY
