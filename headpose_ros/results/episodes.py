"""`attention.csv`: a row per episode."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import get_args

from headpose_ros.files.cells import Record
from headpose_ros.files.names import Names, tidied
from headpose_ros.files.records import read_records, write_table
from headpose_ros.observations import SECOND, Episode, EpisodeKind
from headpose_ros.room.targets import person_of

COLUMNS = ("start_s", "end_s", "kind", "people", "target")
KINDS: dict[str, EpisodeKind] = {kind: kind for kind in get_args(EpisodeKind)}


def episodes_of(events: Iterable[Episode], first_ns: int, last_ns: int) -> list[Episode]:
    """Joins events into episodes, in order of their start, which counts from `first_ns`.

    Those that never ended do at `last_ns`.
    """
    latest = {replace(event, end_ns=None): event for event in events}
    episodes = [
        replace(e, start_ns=e.start_ns - first_ns, end_ns=(e.end_ns or last_ns) - first_ns)
        for e in latest.values()
    ]
    return sorted(episodes, key=lambda episode: episode.start_ns)


def write_episodes(path: Path, episodes: Iterable[Episode]) -> None:
    lines = (
        [
            *(round(time_s, 4) for time_s in e.span_s),
            *(e.kind, " ".join(map(str, e.people)), e.target),
            "" if math.isnan(e.confidence) else round(e.confidence, 3),
        ]
        for e in episodes
    )
    write_table(path, [*COLUMNS, "confidence"], lines)


def read_episodes(path: Path, targets: Iterable[str] = ()) -> list[Episode]:
    """Reads episodes, and spells each target as `targets` does if it is among them."""
    names = Names(targets)
    return [_episode(record, names) for record in read_records(path, COLUMNS)]


def _episode(record: Record, targets: Names) -> Episode:
    start_s, end_s = record.number("start_s"), record.number("end_s")
    if end_s < start_s:
        raise record.refusal("the episode ends before it starts", "correct start_s or end_s")
    if not (kind := KINDS.get(tidied(record.text("kind")).lower())):
        raise record.refusal(f"kind is {record.text('kind')!r}", f"write {' or '.join(KINDS)}")
    people = tidied(record.text("people")).split()
    if not people or not all(person.isdecimal() for person in people):
        raise record.refusal(
            f"people is {record.text('people')!r}", "write their numbers, with spaces between"
        )
    target = targets.spelling(record.cells["target"])
    if person_of(target.lower()) is not None:
        target = target.lower()
    start_ns, end_ns = round(start_s * SECOND), round(end_s * SECOND)
    return Episode(
        kind,
        tuple(map(int, people)),
        target,
        start_ns,
        end_ns,
        record.number("confidence", math.nan),
    )
