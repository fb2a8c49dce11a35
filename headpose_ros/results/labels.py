"""The small table that says which participant had which person number, and when."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.cells import Record
from headpose_ros.files.names import Names, name_key
from headpose_ros.files.output import PREVIOUS
from headpose_ros.files.records import read_records, write_table
from headpose_ros.results.rows import PoseRow, PoseTable, column, indices_by
from headpose_ros.results.run import LABELS_FILE
from headpose_ros.results.stored import Results
from headpose_ros.room.targets import person_of

NOBODY = "(nobody)"
"""The label that strikes out a false number."""
HANDOVER_S = 0.5
"""When someone gets a new number, the old one may still be predicted for this long."""
TIME_WORDS = {
    *("start", "end", "from", "to", "until", "begin", "stop", "onset", "offset", "first", "last"),
    *("time", "duration", "t", "t0", "t1", "in", "out", "frame", "s", "ms", "sec", "seconds"),
}
RUN_WORDS = {"run", "session", "recording", "video", "file", "filename", "take", "trial", "folder"}
log = logging.getLogger(__name__)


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

    def of_rows(self, rows: Sequence[PoseRow]) -> Array:
        """Returns `of` for each row."""
        labels, times_s = np.full(len(rows), "", object), column(rows, "time_s")
        for person, own in indices_by(column(rows, "person")).items() if self.stints else ():
            for label, start_s, end_s in self.stints.get(person, ()):
                labels[own[(start_s <= times_s[own]) & (times_s[own] < end_s)]] = label
        return labels

    def with_stint(self, person: str, new: Stint) -> "Labels":
        """Gives a number another label for a time. An empty label leaves it without one."""
        stints = [new]
        for old in self.stints.get(person, ()):
            stints.append(old._replace(end_s=min(old.end_s, new.start_s)))
            stints.append(old._replace(start_s=max(old.start_s, new.end_s)))
        kept = sorted((s for s in stints if s.label and s.start_s < s.end_s), key=lambda s: s[1:])
        return Labels(self.stints | {person: kept})

    def write(self, path: Path) -> None:
        lines = (
            [person, stint.label, *(t if math.isfinite(t) else "" for t in stint[1:])]
            for person, own in self.stints.items()
            for stint in own
        )
        write_table(path, ["person", *Stint._fields], lines)

    def stretch_s(self, person: str, time_s: float) -> tuple[float, float]:
        """Returns from when to when a number keeps the label that it has at this time, or none."""
        changes_s = [-math.inf, *self.changes_s(person), math.inf]
        return max(t for t in changes_s if t <= time_s), min(t for t in changes_s if t > time_s)

    def changes_s(self, person: int | str) -> set[float]:
        return {time_s for stint in self.stints.get(str(person), ()) for time_s in stint[1:]}


def labels_of(results: Results, table: Path | None = None) -> Labels:
    """Returns the labels of a run's people, from `table` or else from the run's own file."""
    run = results.folder
    if table is None and not (run / LABELS_FILE).exists():
        return Labels()
    if table is None and not any(read_records(run / LABELS_FILE, ["person", "label"])):
        return Labels()
    table = table or run / LABELS_FILE
    stints: dict[str, list[Stint]] = defaultdict(list)
    names = Names(results.people)
    are_numbered = bool(results.people) and all(person.isdecimal() for person in results.people)
    times_s = column(results.rows, "time_s")
    paths = indices_by(column(results.rows, "person"))
    spans_s = {person: (times_s[own].min(), times_s[own].max()) for person, own in paths.items()}
    for record in _records_for(run, table):
        person, stint = record.label("person"), _stint_of(record)
        if are_numbered and not person.isdecimal():
            raise record.refusal(f'the run has no person "{person}"', "write the person's number")
        _require_there(record, person := names.spelling(person), stint, spans_s)
        for other in stints[person]:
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
    for label in {stint.label for own in stints.values() for stint in own}:
        number = str(person_of(name_key(label).replace(" ", "_")))
        if number in paths and number not in stints:
            raise InputError(
                f'{table}: "{label}" is what person {number} is called, who has no label; '
                "choose another, or give both numbers the same one"
            )
    return labels


def _records_for(run: Path, table: Path) -> Iterator[Record]:
    """Leaves out the rows that name another run."""
    folders = [name_key(part) for part in run.resolve().parts]
    if folders[-1].partition("_")[0] == PREVIOUS and table.parent == run:
        folders.pop()  # the table has moved there with its run
    for number, record in enumerate(read_records(table, ["person", "label"])):
        if not number:
            _require_known_columns(record, table)
        # This kind of path splits at both kinds of slash.
        parts = PureWindowsPath(record.cells.get("run", "")).parts
        meant = [name_key(part.replace("\\", "/")) for part in parts]
        if folders[len(folders) - len(meant) :] == meant:
            yield record


def _require_known_columns(record: Record, table: Path) -> None:
    """Under another name, a range or a run would be ignored, and the labels applied wrongly."""
    unknown = sorted(record.cells.keys() - {"person", "label", "start_s", "end_s", "run", ""})
    for name in unknown:
        words = set(name.split("_"))
        if words & RUN_WORDS:
            raise record.refusal(f"the column {name} is unknown", "call it run")
        if words & TIME_WORDS and "name" not in words:
            raise record.refusal(
                f"the column {name} is unknown", "call it start_s or end_s, and give seconds"
            )
    if unknown:
        log.info("%s: these columns are not used: %s", table, ", ".join(unknown))


def _require_there(
    record: Record, person: str, stint: Stint, spans_s: Mapping[str, tuple[float, float]]
) -> None:
    if person not in spans_s:
        raise record.refusal(f'the run has no person "{person}"', "are these another run's labels?")
    first_s, last_s = spans_s[person]
    if stint.start_s > last_s or stint.end_s <= first_s:
        raise record.refusal(
            f"person {person} is only there from {first_s:.1f} to {last_s:.1f} s",
            "correct start_s and end_s, which are seconds of the run's time_s",
        )


def _stint_of(record: Record) -> Stint:
    start_s, end_s = record.number("start_s", -math.inf), record.number("end_s", math.inf)
    if end_s <= start_s:
        raise record.refusal("the time ends before it starts", "correct start_s or end_s")
    label = record.label("label")
    return Stint(NOBODY if name_key(label) == NOBODY else label, start_s, end_s)


def _require_one_at_a_time(labels: Labels, results: Results, table: Path) -> None:
    times_s, people = column(results.rows, "time_s"), column(results.rows, "person")
    for label, own in indices_by(labels.of_rows(results.rows)).items():
        paths = indices_by(people[own]) if label not in ("", NOBODY) else {}
        for first, second in combinations(sorted(paths), 2):
            both_s = np.intersect1d(times_s[own[paths[first]]], times_s[own[paths[second]]])
            if len(too_late_s := both_s[np.arange(len(both_s)) * results.frame_s > HANDOVER_S]):
                raise InputError(
                    f'{table}: "{label}" is both person {first} and person {second} at '
                    f"{too_late_s[0]:.1f} s; correct a label, or limit it with start_s and end_s"
                )


def without_struck(rows: Sequence[PoseRow], labels: Labels) -> Sequence[PoseRow]:
    if not any(stint.label == NOBODY for own in labels.stints.values() for stint in own):
        return rows
    return PoseTable.of(rows)[np.flatnonzero(labels.of_rows(rows) != NOBODY)]
