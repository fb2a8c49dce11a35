"""Head poses as rows, and many rows as columns: an hour of a room has half a million."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import overload

import numpy as np

from headpose_ros.arrays import Array


@dataclass(frozen=True)
class Fit:
    """Says what of a reference was fitted to estimates. A value is None if its part was fixed."""

    parts: tuple[str, ...] = ()
    offset_deg: float | None = None
    """Between the fitted face and the nearest axis of the rigid body."""
    clock_s: float | None = None


@dataclass(frozen=True, eq=False, slots=True)
class PoseRow:
    """Holds one person's head at one time, with angles in radians and NaN where unknown."""

    time_s: float
    person: str
    position: Array
    yaw: float = math.nan
    yaw_std: float = math.nan
    tilt: float = math.nan
    roll: float = math.nan
    body_yaw: float = math.nan
    views: int = 0
    face_camera: str = ""
    target: str = ""
    """What a simulated person looks at."""
    fit: Fit | None = None
    """Only a reference from motion capture has one."""


NAMES = [field.name for field in fields(PoseRow)]
KINDS: dict[str, type] = {"views": int} | dict.fromkeys(
    ["person", "face_camera", "target", "fit"], object
)
"""The other columns hold floats."""
ROWS_AT_ONCE = 1000


class PoseTable(Sequence[PoseRow]):
    """Keeps rows as one array per field, and makes a `PoseRow` anew whenever one is asked for."""

    def __init__(self, columns: Mapping[str, Array], indices: Array | None = None) -> None:
        """With `indices`, a column of a single value holds for all rows."""
        self._columns = columns
        self._indices = np.arange(len(columns["time_s"])) if indices is None else indices

    @classmethod
    def of(cls, rows: Sequence[PoseRow]) -> "PoseTable":
        return rows if isinstance(rows, PoseTable) else cls({n: column(rows, n) for n in NAMES})

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> PoseRow: ...

    @overload
    def __getitem__(self, index: slice | Array) -> "PoseTable": ...

    def __getitem__(self, index: int | slice | Array) -> "PoseRow | PoseTable":
        """A slice or an array gives a table that shares this one's memory."""
        if isinstance(index, slice | np.ndarray):
            return PoseTable(self._columns, self._indices[index])
        at, columns = self._indices.item(index), map(self._columns.__getitem__, NAMES)
        return PoseRow(*(c[at % len(c)] if c.ndim > 1 else c.item(at % len(c)) for c in columns))

    def __iter__(self) -> Iterator[PoseRow]:
        for start in range(0, len(self), ROWS_AT_ONCE):
            parts = map(self[start : start + ROWS_AT_ONCE].column, NAMES)
            yield from map(PoseRow, *(part if part.ndim > 1 else part.tolist() for part in parts))

    def column(self, name: str) -> Array:
        return np.asarray(self._columns[name].take(self._indices, axis=0, mode="clip"))


def column(rows: Sequence[PoseRow], name: str) -> Array:
    """Returns one field of all rows. Positions are N × 3."""
    if isinstance(rows, PoseTable):
        return rows.column(name)
    values: Array = np.array([getattr(row, name) for row in rows], KINDS.get(name, float))
    return values.reshape(-1, 3) if name == "position" else values


def numbered(names: Array) -> tuple[list[str], Array]:
    """Returns the distinct names in order of appearance, and the index of each among them."""
    indices = {name: index for index, name in enumerate(dict.fromkeys(names))}
    return list(indices), np.fromiter(map(indices.__getitem__, names), int, len(names))


def indices_by(names: Array) -> dict[str, Array]:
    """Returns where each name stands, in order of appearance."""
    distinct, numbers = numbered(names)
    groups = np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers)))
    return dict(zip(distinct, groups, strict=False))
