"""Tables with one participant per cell, so that they join in pandas and R."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

from headpose_ros.export.pixels import pixel_lines
from headpose_ros.export.speech import SPEECH, SPEECH_FILE, Turns, speech_lines
from headpose_ros.files.records import extend_table
from headpose_ros.results.participants import Participants
from headpose_ros.room.targets import ELSEWHERE

Line = list[object]
POSES = (
    *("participant", "time_s", "person", "x_m", "y_m", "z_m"),
    *("yaw_deg", "yaw_std_deg", "tilt_deg", "roll_deg", "views", "target"),
)
EPISODES = (
    *("participant", "episode", "kind", "target", "target_kind"),
    *("start_s", "end_s", "length_s", "confidence"),
)
TOTALS = (
    *("participant", "target", "target_kind", "time_s", "share"),
    *("looks", "mean_length_s", "first_look_s", "first_look_after_s"),
)
PRESENCE = ("participant", "present_s", "first_s", "last_s", "visits")
PIXELS = ("time_s", "participant", "camera", "u_px", "v_px", "height_px")
HEADERS = {
    "poses.csv": POSES,
    "episodes.csv": EPISODES,
    "targets.csv": TOTALS,
    "participants.csv": PRESENCE,
    "pixels.csv": PIXELS,
    "groups.csv": ("participant", "group", "size", "start_s", "end_s", "length_s", "confidence"),
    "gestures.csv": ("participant", "kind", "start_s", "end_s", "confidence"),
    "pairs.csv": ("participant", "other", "mutual_s", "mutual_looks", "in_group_s"),
}


def write_tables(
    folder: Path, people: Participants, run: str = "", turns: Turns | None = None
) -> None:
    """Adds to the tables that are there. With a `run`, they begin with that column."""
    tables = [
        _poses(people),
        _episodes(people),
        _totals(people),
        _presence(people),
        pixel_lines(people),
        _groups(people),
        ([g.people[0], g.kind, g.start_s, g.end_s, g.confidence] for g in people.gestures),
        _pairs(people),
    ]
    headers = HEADERS | ({SPEECH_FILE: SPEECH} if turns else {})
    tables += [speech_lines(people, turns)] if turns else []
    for (name, header), lines in zip(headers.items(), tables, strict=True):
        cells = ([run] * bool(run) + list(map(_cell, line)) for line in lines)
        extend_table(folder / name, ["run"] * bool(run) + list(header), cells)


def _cell(value: object) -> object:
    if not isinstance(value, float):
        return value
    return "" if math.isnan(value) else round(value, 4) + 0


def _poses(people: Participants) -> Iterator[Line]:
    for name, rows in people.everyone.items():
        looks = people.looks[name]
        starts_s = [look.start_s for look in looks]
        for row in rows:
            time_s = round(row.time_s, 4)
            index = bisect_right(starts_s, time_s + 1e-4) - 1
            is_looking = index >= 0 and time_s + 1e-4 < looks[index].end_s
            turns = (round(math.degrees(a), 2) for a in (row.yaw, row.yaw_std, row.tilt, row.roll))
            target = looks[index].target if is_looking else ELSEWHERE
            yield [name, time_s, row.person, *row.position.tolist(), *turns, row.views, target]


def _episodes(people: Participants) -> Iterator[Line]:
    """Gives an episode a row for each who takes part. The target of a mutual one is the other."""
    for number, episode in enumerate(people.episodes, start=1):
        for name in episode.people:
            target = episode.target_of(name)
            kind = _kind(episode.is_at_person or episode.kind == "mutual")
            times_s = episode.start_s, episode.end_s, episode.length_s
            yield [name, number, episode.kind, target, kind, *times_s, episode.confidence]


def _totals(people: Participants) -> Iterator[Line]:
    for name, visits in people.visits.items():
        present_s = max(people.present_s(name), 1e-9)
        for (target, is_person), own in people.looks_by_target(name).items():
            time_s, first_s = (
                math.fsum(e.length_s for e in own),
                own[0].start_s if own else math.nan,
            )
            counts = len(own), time_s / len(own) if own else math.nan
            firsts_s = first_s, first_s - visits[0][0]
            yield [name, target, _kind(is_person), time_s, time_s / present_s, *counts, *firsts_s]


def _groups(people: Participants) -> Iterator[Line]:
    for number, group in enumerate(people.groups, start=1):
        times_s = group.start_s, group.end_s, group.length_s
        yield from (
            [name, number, len(group.people), *times_s, group.confidence] for name in group.people
        )


def _pairs(people: Participants) -> Iterator[Line]:
    """Has each two who were there together both ways round."""
    lengths_s = defaultdict(list)
    for episode in (e for e in [*people.episodes, *people.groups] if e.kind != "shared"):
        for pair in permutations(episode.people, 2):
            lengths_s[episode.kind, pair].append(episode.length_s)
    for pair in (pair for pair in permutations(people.visits, 2) if people.meet(*pair)):
        mutual, grouped = lengths_s.get(("mutual", pair), []), lengths_s.get(("group", pair), [])
        yield [*pair, math.fsum(mutual), len(mutual), math.fsum(grouped)]


def _presence(people: Participants) -> Iterator[Line]:
    for name, visits in people.visits.items():
        yield [name, people.present_s(name), visits[0][0], visits[-1][1], len(visits)]


def _kind(is_person: bool) -> str:
    return "participant" if is_person else "thing"
