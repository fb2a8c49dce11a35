"""Keeps a long series of records on disk, to be gone through again."""

import tempfile
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
import zstandard

from headpose_ros.arrays import Array

CHUNK, LARGE = 64, 100
"""Records that are compressed together, and numbers from which an array needs less precision."""
Record = TypeVar("Record")


class Spool(Generic[Record]):
    """Holds dataclasses in a file without a name, which is gone when the process ends."""

    def __init__(self, kind: type[Record]) -> None:
        self._file, self._sizes = tempfile.TemporaryFile(buffering=0), list[int]()  # noqa: SIM115
        self._tail: list[Record] = []
        self._decoder = msgspec.msgpack.Decoder(list[kind], dec_hook=_array)  # type: ignore[valid-type]

    def append(self, record: Record) -> None:
        """Keeps the record even if the disk turns out to be full."""
        self._tail.append(record)
        if len(self._tail) == CHUNK:
            chunk = zstandard.compress(msgspec.msgpack.encode(self._tail, enc_hook=_plain), 1)
            rest = memoryview(chunk)
            while rest:
                rest = rest[self._file.write(rest) :]
            self._sizes.append(len(chunk))
            self._tail = []

    def __iter__(self) -> Iterator[Record]:
        self._file.seek(0)
        for size in self._sizes:
            yield from self._decoder.decode(zstandard.decompress(self._file.read(size)))
        yield from self._tail

    def close(self) -> None:
        self._file.close()


def _plain(value: Any) -> object:
    if isinstance(value, np.generic):
        return value.item()
    kind = "f" if value.size > LARGE else "d"
    return kind, value.shape, value.astype(kind).tobytes()


def _array(_: type, plain: Any) -> Array:
    kind, shape, content = plain
    return np.frombuffer(content, kind).astype(float).reshape(shape)
