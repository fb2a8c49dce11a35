"""Speaking turns from other tools, and what people did while they spoke and while they listened."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import get_args

import numpy as np
from pympi.Elan import Eaf

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.names import name_key
from headpose_ros.files.records import read_records
from headpose_ros.files.text import read_text
from headpose_ros.observations import EpisodeKind
from headpose_ros.results.participants import Participants

SPEECH_FILE = "speech.csv"
SPEECH = (
    "participant",
    "role",
    "time_s",
    "at_speaker_s",
    "at_people_s",
    "at_things_s",
    "nods",
    "shakes",
)
OWN_TIERS = ("present", *get_args(EpisodeKind))
"""Those of an export, to which speech may have been added."""
Spans = list[tuple[float, float]]
Turns = dict[str, Spans]
"""By participant, in the run's `time_s`."""
Turn = tuple[str, str, float, float]
"""The run, if the file names one, the speaker, the start and the end."""


def read_turns(path: Path, people: Participants, run: str, is_pooled: bool) -> Turns:
    """A speaker has to be called as a participant is, or by a person's number."""
    reader = {".rttm": _rttm, ".eaf": _elan}.get(path.suffix.lower(), _table)
    listed = list(reader(path))
    runs = {name_key(own) for own, *_ in listed}
    if is_pooled or len(runs) > 1:
        listed = [turn for turn in listed if name_key(turn[0]) == name_key(run)]
    names = {name_key(name): name for name in people.visits}
    turns, unknown = defaultdict(list), set()
    for _, speaker, start_s, end_s in listed:
        if not 0 <= start_s <= end_s < np.inf:
            raise InputError(f'{path}: "{speaker}" speaks from {start_s} to {end_s} s; correct it')
        if speaker in people.results.people:
            turns[people.name(speaker, start_s)].append((start_s, end_s))
        elif name := names.get(name_key(speaker)):
            turns[name].append((start_s, end_s))
        else:
            unknown.add(speaker)
    # An ELAN file has tiers of all kinds.
    if not turns or (unknown and reader is not _elan):
        who = f"nobody is called {', '.join(sorted(unknown))}" if unknown else "it has no turn"
        raise InputError(
            f"{path}: in the run {run}, {who}; call the speakers as labels.csv does: "
            f"{', '.join(list(people.visits)[:20])}"
        )
    if (
        min(start_s for own in turns.values() for start_s, _ in own)
        > people.results.rows[-1].time_s
    ):
        raise InputError(
            f"{path}: its turns begin after the run {run} ends; give seconds from its start"
        )
    return turns


def _rttm(path: Path) -> Iterator[Turn]:
    lines = (" ".join(line.split()) for line in read_text(path).splitlines())
    for number, cells in enumerate(csv.reader(lines, delimiter=" "), start=1):
        if cells and cells[0].upper() == "SPEAKER":
            try:
                yield cells[1], cells[7], float(cells[3]), float(cells[3]) + float(cells[4])
            except (IndexError, ValueError):
                raise InputError(f"{path}, line {number}: this is no turn of RTTM") from None


def _elan(path: Path) -> Iterator[Turn]:
    """A tier's speaker is its participant, or else its name."""
    try:
        document = Eaf(str(path), suppress_version_warning=True)
    except Exception as error:  # pympi raises the bare kind
        raise InputError(f"{path}: not a file of ELAN; save it there again") from error
    for tier in document.get_tier_names():
        speaker = document.get_parameters_for_tier(tier).get("PARTICIPANT")
        is_ours = speaker and tier.removeprefix(f"{speaker} ") in OWN_TIERS
        for start_ms, end_ms, *_ in [] if is_ours else document.get_annotation_data_for_tier(tier):
            if start_ms is not None and end_ms is not None:
                yield "", speaker or tier, start_ms / 1000, end_ms / 1000


def _table(path: Path) -> Iterator[Turn]:
    for record in read_records(path, ["participant", "start_s", "end_s"]):
        span_s = record.number("start_s"), record.number("end_s")
        yield record.cells.get("run", ""), record.label("participant"), *span_s


def speech_lines(people: Participants, turns: Turns) -> Iterator[list[object]]:
    """Someone listens while another speaks and they do not."""
    for name, rows in people.everyone.items():
        times_s, step_s = rows.column("time_s"), people.results.frame_s
        speaks = {speaker: _within(times_s, own) for speaker, own in turns.items()}
        is_speaking = speaks.pop(name, np.zeros(len(times_s), bool))
        is_heard = np.any([np.zeros_like(is_speaking), *speaks.values()], axis=0)
        looks = [e for e in people.episodes if e.kind == "attention" and e.people == (name,)]
        at_people, at_things = (
            _within(times_s, ((e.start_s, e.end_s) for e in looks if e.is_at_person == kind))
            for kind in (True, False)
        )
        at_speaker = np.zeros_like(is_speaking)
        for speaker, own in speaks.items():
            spans = ((e.start_s, e.end_s) for e in looks if e.is_at_person and e.target == speaker)
            at_speaker |= own & _within(times_s, spans)
        gestures = [gesture for gesture in people.gestures if gesture.people == (name,)]
        middles = times_s.searchsorted([(g.start_s + g.end_s) / 2 for g in gestures])
        kinds = np.array([gesture.kind for gesture in gestures], object)
        roles = {
            "speaking": is_speaking,
            "listening": is_heard & ~is_speaking,
            "silence": ~is_heard & ~is_speaking,
        }
        for role, has_it in roles.items():
            seconds = (
                step_s * float((has_it & so).sum())
                for so in (has_it, at_speaker, at_people, at_things)
            )
            made = list(kinds[has_it[middles.clip(0, len(times_s) - 1)]])
            yield [name, role, *seconds, made.count("nod"), made.count("shake")]


def _within(times_s: Array, spans: Iterable[tuple[float, float]]) -> Array:
    starts_s, ends_s = np.sort(np.reshape(list(spans), (-1, 2)), axis=0).T
    now_s = times_s + 1e-4
    return np.asarray(starts_s.searchsorted(now_s, "right") > ends_s.searchsorted(now_s, "right"))
