"""Typed arrays as fields of a struct, and their way through MessagePack.

The arrays follow the message, and are not inside it, so that hundreds of megabytes are never copied.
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
_SIZE = 8  # bytes that give a length


def column(typecode: str) -> Any:
    return msgspec.field(default_factory=lambda: array(typecode))


def pack(value: msgspec.Struct) -> list[memoryview]:
    """The pieces to write, in order."""
    columns = []

    def stand_in(part: Ints | Path) -> msgspec.msgpack.Ext | str:
        if isinstance(part, Path):
            return str(part)
        columns.append(memoryview(part).cast("B"))
        return msgspec.msgpack.Ext(ord(part.typecode), len(part).to_bytes(_SIZE))

    message = msgspec.msgpack.encode(value, enc_hook=stand_in)
    return [memoryview(len(message).to_bytes(_SIZE) + message), *columns]


def unpack(file: BufferedIOBase, kind: type[Unpacked]) -> Unpacked:
    """Raises EOFError if the pieces end too soon."""

    def read(typecode: str, length: bytes | memoryview) -> Ints:
        values = array(typecode, [0]) * int.from_bytes(length)
        if file.readinto(values) != len(values) * values.itemsize:
            raise EOFError
        return values

    if not (size := file.read(_SIZE)):
        raise EOFError
    message = read("B", size)
    return msgspec.msgpack.decode(
        memoryview(message),
        type=kind,
        ext_hook=lambda code, length: read(chr(code), length),
        dec_hook=lambda wanted, part: Path(part) if wanted is Path else part,
    )
