"""`attention.csv`: a row per episode."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from headpose_ros.files.cells import Record
from headpose_ros.files.names import Names, tidied
from headpose_ros.files.records import read_records, write_table
from headpose_ros.observations import SECOND, Episode, EpisodeKind
from headpose_ros.room.targets import person_of

COLUMNS = ("start_s", "end_s", "kind", "people", "target")
KINDS: tuple[EpisodeKind, ...] = ("attention", "mutual", "shared")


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


def cells_of(episode: Episode) -> dict[str, object]:
    start_s, end_s = (round(time_s, 4) for time_s in episode.span_s)
    return {
        "start_s": start_s,
        "end_s": end_s,
        "kind": episode.kind,
        "people": " ".join(map(str, episode.people)),
        "target": episode.target,
        "confidence": "" if math.isnan(episode.confidence) else round(episode.confidence, 3),
    }


def write_episodes(path: Path, episodes: Iterable[Episode]) -> None:
    write_table(path, [*COLUMNS, "confidence"], (cells_of(e).values() for e in episodes))


def read_episodes(path: Path, targets: Iterable[str] = ()) -> list[Episode]:
    """Reads episodes, and spells each target as `targets` does if it is among them."""
    names = Names(targets)
    records = read_records(path, COLUMNS)
    return [episode_of(r, KINDS, target=_target_of(r, names)) for r in records]


def episode_of(
    record: Record, kinds: Sequence[EpisodeKind], who: str = "people", target: str = ""
) -> Episode:
    """With only one kind, no column has to name it."""
    start_s, end_s = record.number("start_s"), record.number("end_s")
    if end_s < start_s:
        raise record.refusal("the episode ends before it starts", "correct start_s or end_s")
    typed = tidied(record.text("kind")).lower() if kinds[1:] else kinds[0]
    if not (kind := next((kind for kind in kinds if kind == typed), None)):
        raise record.refusal(f"kind is {record.text('kind')!r}", f"write {' or '.join(kinds)}")
    people = tidied(record.text(who)).split()
    if not people or not all(person.isdecimal() for person in people):
        raise record.refusal(
            f"{who} is {record.text(who)!r}", "write their numbers, with spaces between"
        )
    span_ns = round(start_s * SECOND), round(end_s * SECOND)
    return Episode(
        kind, tuple(map(int, people)), target, *span_ns, record.number("confidence", math.nan)
    )


def _target_of(record: Record, targets: Names) -> str:
    target = targets.spelling(record.cells["target"])
    return target if person_of(target.lower()) is None else target.lower()
