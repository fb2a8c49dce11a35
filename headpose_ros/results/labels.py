"""The small table that says which participant had which person number, and when."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, groupby
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from headpose_ros.errors import InputError
from headpose_ros.files.cells import Record
from headpose_ros.files.names import Names, name_key
from headpose_ros.files.output import PREVIOUS
from headpose_ros.files.records import read_records
from headpose_ros.results.run import LABELS_FILE
from headpose_ros.results.stored import Results

HANDOVER_S = 0.5
"""When someone gets a new number, the old one may still be predicted for this long."""


class Stint(NamedTuple):
    """Says whose a number is from `start_s` up to, but without, `end_s`."""

    label: str
    start_s: float = -math.inf
    end_s: float = math.inf


@dataclass(frozen=True)
class Labels:
    """Holds the stints of each person number."""

    stints: dict[str, list[Stint]] = field(default_factory=dict)

    def of(self, person: int | str, time_s: float) -> str:
        """Returns an empty label for a number that has none at this time."""
        stints = self.stints.get(str(person), ())
        return next((s.label for s in stints if s.start_s <= time_s < s.end_s), "")

    def changes_s(self, person: int | str) -> set[float]:
        return {time_s for stint in self.stints.get(str(person), ()) for time_s in stint[1:]}


def labels_of(results: Results, table: Path | None = None) -> Labels:
    """Returns the labels of a run's people, from `table` or else from the run's own file."""
    run = results.folder
    if table is None and not (run / LABELS_FILE).exists():
        return Labels()
    table = table or run / LABELS_FILE
    stints: dict[str, list[Stint]] = defaultdict(list)
    names = Names(results.people)
    are_numbered = bool(results.people) and all(person.isdecimal() for person in results.people)
    for record in _records_for(run, table):
        person, stint = record.label("person"), _stint_of(record)
        if are_numbered and not person.isdecimal():
            raise record.refusal(f'the run has no person "{person}"', "write the person's number")
        for other in stints[person := names.spelling(person)]:
            overlaps = other.start_s < stint.end_s and stint.start_s < other.end_s
            if overlaps and other.label != stint.label:
                raise record.refusal(
                    f'person {person} is "{other.label}" already',
                    "keep one row, or give each a start_s and an end_s that do not overlap",
                )
        stints[person].append(stint)
    if not stints:
        raise InputError(
            f"{table}: no row is for the run {run.resolve().name}; add its people to the table"
        )
    _require_one_at_a_time(labels := Labels(dict(stints)), results, table)
    return labels


def _records_for(run: Path, table: Path) -> Iterator[Record]:
    """Leaves out the rows that name another run."""
    folders = [name_key(part) for part in run.resolve().parts]
    if folders[-1].partition("_")[0] == PREVIOUS and table.parent == run:
        folders.pop()  # the table has moved there with its run
    for record in read_records(table, ["person", "label"]):
        # This kind of path splits at both kinds of slash.
        parts = PureWindowsPath(record.cells.get("run", "")).parts
        meant = [name_key(part.replace("\\", "/")) for part in parts]
        if folders[len(folders) - len(meant) :] == meant:
            yield record


def _stint_of(record: Record) -> Stint:
    # Under another name, a range would be ignored without a word.
    for column in record.cells.keys() - {"start_s", "end_s"}:
        if column.partition("_")[0] in ("start", "end", "from", "to", "until", "begin", "stop"):
            raise record.refusal(f"the column {column} is unknown", "call it start_s or end_s")
    start_s, end_s = record.number("start_s", -math.inf), record.number("end_s", math.inf)
    if end_s <= start_s:
        raise record.refusal("the time ends before it starts", "correct start_s or end_s")
    return Stint(record.label("label"), start_s, end_s)


def _require_one_at_a_time(labels: Labels, results: Results, table: Path) -> None:
    together: Counter[tuple[str, str, str]] = Counter()
    for time_s, rows in groupby(results.rows, key=lambda row: row.time_s):
        numbers = defaultdict(list)
        for row in rows:
            numbers[labels.of(row.person, time_s)].append(row.person)
        for label in filter(None, numbers):
            for first, second in combinations(sorted(numbers[label]), 2):
                together[label, first, second] += 1
                if (together[label, first, second] - 1) * results.frame_s > HANDOVER_S:
                    raise InputError(
                        f'{table}: "{label}" is both person {first} and person {second} at '
                        f"{time_s:.1f} s; correct a label, or limit it with start_s and end_s"
                    )
