"""Serializes structs that have typed arrays as fields, using MessagePack.

The arrays are written after the message rather than inside it, to avoid copying hundreds of megabytes.
"""

from array import array
from io import BufferedIOBase
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

if TYPE_CHECKING:
    Ints = array[int]
    Floats = array[float]
else:
    Ints = Floats = array  # not subscriptable before Python 3.12

Unpacked = TypeVar("Unpacked")
NONE = -1  # no such row
_LENGTH_BYTES = 8  # the size of an encoded length


def column(typecode: str) -> Any:
    return msgspec.field(default_factory=lambda: array(typecode))


def pack(value: msgspec.Struct) -> list[memoryview]:
    """Serialize a struct, and return the buffers to write, in order."""
    columns = []

    def placeholder(part: Ints | Path) -> msgspec.msgpack.Ext | str:
        if isinstance(part, Path):
            return str(part)
        columns.append(memoryview(part).cast("B"))
        return msgspec.msgpack.Ext(ord(part.typecode), len(part).to_bytes(_LENGTH_BYTES))

    message = msgspec.msgpack.encode(value, enc_hook=placeholder)
    return [memoryview(len(message).to_bytes(_LENGTH_BYTES) + message), *columns]


def unpack(file: BufferedIOBase, kind: type[Unpacked]) -> Unpacked:
    """Read one struct that `pack` serialized. Raise EOFError if the data is incomplete."""

    def read(typecode: str, length: bytes | memoryview) -> Ints:
        values = array(typecode, [0]) * int.from_bytes(length)
        if file.readinto(values) != len(values) * values.itemsize:
            raise EOFError
        return values

    if not (size := file.read(_LENGTH_BYTES)):
        raise EOFError
    message = read("B", size)
    return msgspec.msgpack.decode(
        memoryview(message),
        type=kind,
        ext_hook=lambda code, length: read(chr(code), length),
        dec_hook=lambda expected_type, part: Path(part) if expected_type is Path else part,
    )
