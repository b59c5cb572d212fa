"""A message as bytes: one msgpack map, the same on the bus and in a log."""

from functools import cache
from typing import Any, NamedTuple

import msgspec

from geofriends.msgs.message import Custom, Header, Message

_encoder = msgspec.msgpack.Encoder()


class Packet(NamedTuple):
    topic: str
    payload: bytes
    message: Message
    header: Header


class Malformed(ValueError):
    """Bytes that are no message of the expected type."""


def encode(message: Message) -> bytes:
    if isinstance(message, Custom):
        return _encoder.encode(fields_of(message) | {"header": message.header})
    return _encoder.encode(message)


def decode(topic: str, payload: bytes, kind: type[Message]) -> Packet:
    try:
        if kind is Custom:
            message = from_fields(msgspec.msgpack.decode(payload, type=dict[str, Any]), kind)
        else:
            message = _decoder(kind).decode(payload)
    except (ValueError, RecursionError) as error:
        raise Malformed(str(error)) from None
    if message.header is None:
        raise Malformed("it has no header")
    return Packet(topic, payload, message, message.header)


def from_fields(fields: dict[str, Any], kind: type[Message]) -> Message:
    if kind is Custom:
        common = {name: value for name, value in fields.items() if name in Message.__struct_fields__}
        fields = common | {"fields": {name: value for name, value in fields.items() if name not in common}}
    return msgspec.convert(fields, kind)


def fields_of(message: Message) -> dict[str, Any]:
    """The message as plain data, without its header."""
    fields: dict[str, Any] = msgspec.to_builtins(message, builtin_types=(bytes,), enc_hook=repr)
    del fields["header"]
    if isinstance(message, Custom):
        fields |= fields.pop("fields")
    return fields


@cache
def _decoder(kind: type[Message]) -> msgspec.msgpack.Decoder[Message]:
    return msgspec.msgpack.Decoder(kind)
