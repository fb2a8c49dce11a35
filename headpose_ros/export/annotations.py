"""Episodes as annotations for ELAN and for BORIS."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pympi.Elan import Eaf

from headpose_ros.export.media import Medium
from headpose_ros.results.participants import Participants

IN_STEP_S = 0.03
ELAN_TYPES = {".mp4": "video/mp4", ".mpg": "video/mpeg", ".mov": "video/quicktime"}
BORIS_PLAYERS = 8
PRESENT = "present"
VERBS = {"attention": "looks at", "mutual": "mutual with", "shared": "shares", "group": "with"}


class Annotation(NamedTuple):
    """Holds one stretch of one participant."""

    participant: str
    kind: str
    value: str
    start_s: float
    end_s: float


def _annotations(people: Participants) -> Iterator[Annotation]:
    for name, visits in people.visits.items():
        yield from (Annotation(name, PRESENT, PRESENT, *visit) for visit in visits)
    for gesture in people.gestures:
        yield Annotation(
            gesture.people[0], gesture.kind, gesture.kind, gesture.start_s, gesture.end_s
        )
    for episode in [*people.episodes, *people.groups]:
        for name in episode.people:
            yield Annotation(
                name, episode.kind, episode.target_of(name), episode.start_s, episode.end_s
            )


def write_elan(path: Path, folder: Path, people: Participants, media: Sequence[Medium]) -> None:
    """Writes a tier per participant and kind. `folder` is where the file will lie.

    ELAN cannot let a video start late, so its time starts with the first, and later ones stay out.
    """
    document, zero_s = Eaf(author="headpose_ros"), max(0, media[0].start_s) if media else 0
    document.remove_tier("default")
    for medium in (medium for medium in media if medium.start_s < zero_s + IN_STEP_S):
        document.add_linked_file(
            f"file:///{medium.path.as_posix().lstrip('/')}",  # ELAN would take %20 literally
            f"./{os.path.relpath(medium.path, folder.resolve())}",
            ELAN_TYPES.get(medium.path.suffix.lower(), "video/*"),
            max(0, round(1000 * (zero_s - medium.start_s))),
        )
    for name, kind, value, *span_s in _annotations(people):
        if (tier := _as_xml(f"{name} {kind}")) not in document.tiers:
            document.add_tier(tier, part=_as_xml(name))
        start_ms, end_ms = (max(0, round(1000 * (time_s - zero_s))) for time_s in span_s)
        if start_ms < end_ms:
            document.add_annotation(tier, start_ms, end_ms, _as_xml(value))
    document.to_file(path)


def _as_xml(name: str) -> str:
    return re.sub(r"[\x00-\x1f]", " ", name)


def write_boris(path: Path, folder: Path, people: Participants, media: Sequence[Medium]) -> None:
    """Writes a project with a subject per participant, and a state per kind and target."""
    events, kinds = [], {}
    for name, kind, value, start_s, end_s in _annotations(people):
        code = _as_boris(f"{VERBS[kind]} {value}" if kind in VERBS else value)
        kinds[code] = kind
        # A state's events toggle it, so one must end before the next of its code begins.
        if (span_s := (round(start_s, 3), round(end_s - 0.001, 3)))[0] < span_s[1]:
            events += [(time_s, _as_boris(name), code, "", "") for time_s in span_s]
    media = sorted(media, key=lambda medium: -medium.length_s)  # or BORIS refuses to save
    zero_s = media[0].start_s if media else 0
    files = {os.path.relpath(medium.path, folder.resolve()): medium for medium in media}
    observation = {
        "type": "MEDIA" if media else "LIVE",
        "date": "2000-01-01T00:00:00",
        "description": "",
        "time offset": zero_s,
        "events": sorted(events),
        "observation time interval": [0, 0],
        "independent_variables": {},
        "close_behaviors_between_videos": False,
        "file": {str(n + 1): list(files)[n : n + 1] for n in range(BORIS_PLAYERS)},
        "media_info": {
            "length": {file: medium.length_s for file, medium in files.items()},
            "fps": {file: medium.fps for file, medium in files.items()},
            "hasVideo": dict.fromkeys(files, True),
            "hasAudio": dict.fromkeys(files, False),
            "offset": {str(n + 1): round(m.start_s - zero_s, 3) for n, m in enumerate(media)},
        },
    }
    blank = {"key": "", "description": ""}
    state = blank | {"type": "State event", "modifiers": {}, "excluded": "", "coding map": ""}
    project = {
        "project_format_version": "7.0",
        "project_name": "Attention",
        "project_date": observation["date"],
        "project_description": "Inferred from the direction of heads by headpose_ros.",
        "time_format": "s",
        "subjects_conf": {
            str(n): blank | {"name": _as_boris(name)} for n, name in enumerate(people.visits)
        },
        "behaviors_conf": {
            str(n): state | {"code": code, "category": kind}
            for n, (code, kind) in enumerate(kinds.items())
        },
        "behavioral_categories": sorted(set(kinds.values())),
        "observations": {"attention": observation},
        "independent_variables": {},
        "coding_map": {},
        "converters": {},
    }
    path.write_text(json.dumps(project, indent=1), "ascii")  # BORIS reads the system's encoding


def _as_boris(name: str) -> str:
    """BORIS allows no bar in a name."""
    return name.replace("|", "¦")
