"""What the cells in one line of a user's table mean: names, numbers and angles."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from headpose_ros.errors import InputError
from headpose_ros.files.names import Names, name_key

UNKNOWN = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
DECIMAL = re.compile(r"[-+\N{MINUS SIGN}]?\d*([.,])\d+")
THOUSANDS = re.compile(r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}")
"""Such as 1,240, which is a thousand times larger in one country than in the next."""
SUMMARY = re.compile(
    r"(grand |sub-? ?)?(totals?|sums?|average|avg|mean|median|count)( of .*| \(.*\))?\W*"
    r"|(.* total|gesamt\w*|summe|mittelwert|ergebnis|somme|moyenne|totaal|suma|итого|合计|合計)\W*"
)
"""What spreadsheets, and their users, call a row that sums up the others."""
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def cell_text(name: str) -> str:
    """Guards a user's name with an apostrophe, so that no spreadsheet runs it.

    `unguarded` removes it.
    """
    return f"'{name}" if name.lstrip("' ").startswith(FORMULA_STARTS) else name


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell_text(cell[1:]) == cell else cell


def decimal_mark(cells: Iterable[str]) -> str:
    """Returns the mark of most of those numbers that can be read in one way only."""
    numbers = (DECIMAL.fullmatch(cell) for cell in cells if not THOUSANDS.fullmatch(cell))
    marks = Counter(number[1] for number in numbers if number)
    return "," if marks[","] > marks["."] else "."


@dataclass(frozen=True)
class Table:
    """Holds what the lines of one table share."""

    path: Path
    thousands_mark: str
    names: dict[str, Names] = field(default_factory=lambda: defaultdict(Names))
    """Per column."""


@dataclass(slots=True)
class Record:
    """One line of a table gives its cells by the names of their columns."""

    table: Table
    line: int
    cells: dict[str, str]

    @property
    def place(self) -> str:
        return f"{self.table.path}, line {self.line}"

    def refusal(self, cause: str, advice: str) -> InputError:
        """Returns the error for this line, whose likeliest fault is that it holds no data."""
        if any(map(_is_summary, self.cells.values())):
            advice = "if this row sums up the others, delete it"
        return InputError(f"{self.place}: {cause}; {advice}")

    def text(self, column: str) -> str:
        if not (text := self.cells.get(column)):
            raise self.refusal(f"{column} is empty", "fill it in, or delete the row")
        return text

    def label(self, column: str) -> str:
        """Returns a name, spelled as it first was in this column."""
        name = self.table.names[column].spelling(self.text(column))
        if not name or _is_summary(name):
            raise self.refusal(f'"{name}" cannot be the name of a {column}', "rename it")
        return name

    def number(self, column: str, default: float | None = None) -> float:
        """Returns `default`, if there is one, for a cell that is empty or says "unknown"."""
        text = self.cells.get(column, "")
        if default is not None and text.lower() in UNKNOWN:
            return default
        if self.table.thousands_mark in text and THOUSANDS.fullmatch(text):
            whole = text.replace(self.table.thousands_mark, "")
            raise self.refusal(
                f"{column} is {text!r}, which may have a thousands separator",
                f"write {whole}, or {text}0 for a fraction",
            )
        try:
            value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.refusal(
                f"{column} is {self.text(column)!r}, not a number",
                "write it plainly, as in -1234.5, or delete the row",
            )
        return value

    def angle(self, column: str) -> float:
        """Returns radians, or NaN."""
        return math.radians(self.number(column, default=math.nan))


@lru_cache(maxsize=4096)
def _is_summary(text: str) -> bool:
    return bool(SUMMARY.fullmatch(name_key(text)))
