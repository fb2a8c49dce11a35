"""Many lines of a table, read by column. `Record` still says what an unusual cell means."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import zip_longest
from typing import TypeVar

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.files.cells import Record, Table, unguarded

Meaning = TypeVar("Meaning")
Line = tuple[int, list[str]]
"""Its number in the file, and its cells."""


class Block:
    """Holds lines of one table, and gives them as records or as columns."""

    def __init__(self, table: Table, header: Sequence[str]) -> None:
        self.table, self.header = table, header
        self.lines: list[Line] = []

    def __iter__(self) -> Iterator[Record]:
        return map(self.record, self.lines)

    def record(self, line: Line) -> Record:
        number, cells = line
        return Record(
            self.table, number, dict(zip(self.header, map(unguarded, cells), strict=False))
        )

    def each(self, read: Callable[[Record], Meaning], *columns: str) -> list[Meaning]:
        """Returns `read` of each line, but calls it once for lines that agree in these columns."""
        if not any(any(self._cells(column)) for column in columns):
            return [read(self.record(line)) for line in self.lines[:1]] * len(self.lines)
        keys = list(zip(*map(self._cells, columns), strict=True))
        firsts = dict(zip(reversed(keys), reversed(self.lines), strict=True))
        meanings = {key: read(self.record(firsts[key])) for key in dict.fromkeys(keys)}
        return list(map(meanings.__getitem__, keys))

    def numbers(self, column: str, default: float | None = None) -> Array:
        """Returns `Record.number` of each line."""
        cells = self._cells(column)
        with suppress(ValueError):
            values = np.fromiter(map(float, cells), float, len(cells))
            if np.isfinite(values).all() and self.table.thousands_mark not in "".join(cells):
                return values
        return np.array(self.each(lambda record: record.number(column, default), column), float)

    def _cells(self, column: str) -> tuple[str, ...]:
        return self._columns.get(column) or ("",) * len(self.lines)

    @cached_property
    def _columns(self) -> dict[str, tuple[str, ...]]:
        columns = zip_longest(*(cells for _, cells in self.lines), fillvalue="")
        return dict(zip(self.header, columns, strict=False))
