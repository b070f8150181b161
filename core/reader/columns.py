"""Typed arrays as fields of a struct, and their way through MessagePack."""

from array import array
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

if TYPE_CHECKING:
    Ints = array[int]
    Floats = array[float]
else:
    Ints = Floats = array  # not subscriptable before Python 3.12

Unpacked = TypeVar("Unpacked")
NONE = -1  # no such row


def column(typecode: str) -> Any:
    return msgspec.field(default_factory=lambda: array(typecode))


def position_of(value: int, values: Ints) -> int:
    """The first position of a value, or NONE. It searches the bytes, which is many times as fast as `array.index`."""
    wanted, data = array(values.typecode, [value]).tobytes(), values.tobytes()
    at = data.find(wanted)
    while at > 0 and at % values.itemsize:
        at = data.find(wanted, at + 1)
    return at // values.itemsize


def pack(value: msgspec.Struct) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_pack_column)


def unpack(data: bytes | memoryview, kind: type[Unpacked]) -> Unpacked:
    return msgspec.msgpack.decode(data, type=kind, ext_hook=_unpack_column)


def _pack_column(values: Ints) -> msgspec.msgpack.Ext:
    return msgspec.msgpack.Ext(ord(values.typecode), memoryview(values).cast("B"))


def _unpack_column(code: int, data: memoryview) -> Ints:
    values = array(chr(code))
    values.frombytes(data)
    return values
