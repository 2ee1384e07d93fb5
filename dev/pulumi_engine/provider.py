"""A client for the Terraform provider's protocol, version 5. Messages are read by their fields' numbers."""

import json
from collections import defaultdict
from typing import Any

import grpc
import msgpack

UNKNOWN = msgpack.ExtType(0, b"\0")
Fields = dict[int, list[Any]]
Block = dict[str, Any]
"""`attributes` has a type and whether it is computed, and `blocks` a block and how it is nested."""
_SINGLE, _ERROR = 1, 1


class ProviderError(Exception):
    pass


class TerraformProvider:
    def __init__(self, socket: str) -> None:
        self._channel = grpc.insecure_channel(f"unix://{socket}", [("grpc.max_receive_message_length", -1)])

    def call(self, method: str, diagnostics: int, *fields: bytes) -> Fields:
        """`fields` are numbered from 1. `diagnostics` is the number of those in the reply."""
        send: Any = self._channel.unary_unary(f"/tfplugin5.Provider/{method}")
        reply = fields_of(send(message(*fields)))
        for each in map(fields_of, reply[diagnostics]):
            if each[1] == [_ERROR]:
                raise ProviderError(b": ".join(each[2] + each[3]).decode())
        return reply

    def schemas(self, wanted: set[str]) -> dict[str, Block]:
        """By type. A data source's starts with `data.`."""
        reply = self.call("GetSchema", 4)
        schemas = {"provider": reply[1][0]}
        for number, start in ((2, ""), (3, "data.")):
            schemas |= {start + each[1][0].decode(): each[2][0] for each in map(fields_of, reply[number])}
        return {name: _block(fields_of(schemas[name])[2][0]) for name in wanted}


def _block(data: bytes) -> Block:
    block = fields_of(data)
    return {
        "attributes": {
            each[1][0].decode(): {"type": json.loads(each[2][0]), "is_computed": bool(each[6])}
            for each in map(fields_of, block[2])
        },
        "blocks": {
            each[1][0].decode(): _block(each[2][0])
            | {"is_bare": each[3] == [_SINGLE], "is_one": each[3] == [_SINGLE] or each[5] == [1]}
            for each in map(fields_of, block[3])
        },
    }


def packed(value: object) -> bytes:
    return message(msgpack.packb(value))


def unpacked(field: list[bytes]) -> Any:
    return msgpack.unpackb(fields_of(field[0])[1][0], ext_hook=lambda *_: UNKNOWN)


def message(*fields: bytes) -> bytes:
    return b"".join(
        _varint(n * 8 + 2) + _varint(len(each)) + each for n, each in enumerate(fields, 1) if each
    )


def fields_of(data: bytes) -> Fields:
    fields: Fields = defaultdict(list)
    at = 0
    while at < len(data):
        tag, at = _read_varint(data, at)
        number, at = _read_varint(data, at)
        has_bytes = tag % 8 == 2
        fields[tag // 8].append(data[at : at + number] if has_bytes else number)
        at += number if has_bytes else 0
    return fields


def _varint(number: int) -> bytes:
    more, low = divmod(number, 128)
    return bytes([low + 128]) + _varint(more) if more else bytes([low])


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    if data[at] < 128:
        return data[at], at + 1
    more, end = _read_varint(data, at + 1)
    return more * 128 + data[at] - 128, end
