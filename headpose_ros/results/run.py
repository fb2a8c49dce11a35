"""What a run leaves: `poses.csv`, `attention.csv`, and `run.json` with how they were made."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from headpose_ros import __version__
from headpose_ros.arrays import Array
from headpose_ros.calibration.verdict import Health
from headpose_ros.files.text import write_json
from headpose_ros.geometry.camera import Placement
from headpose_ros.models import Models
from headpose_ros.observations import SECOND, Corrections, Episode, HeadPoses
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.conversation import Conversation, write_conversation
from headpose_ros.results.episodes import episodes_of, write_episodes
from headpose_ros.results.frame_rates import FrameRates
from headpose_ros.results.presence import Presence
from headpose_ros.results.rows import PoseRow
from headpose_ros.room.calibration import (
    CALIBRATION_FILE,
    camera_table,
    placement_table,
    write_calibration,
)
from headpose_ros.room.room import Room
from headpose_ros.room.target_entries import entries_of
from headpose_ros.settings import Settings

POSES_FILE, ATTENTION_FILE, RUN_FILE = "poses.csv", "attention.csv", "run.json"
REPORT_FILE, LABELS_FILE, FIT_SUFFIX = "report.html", "labels.csv", "_fit.yaml"
LOOKS_FOLDER, TABLES_FOLDER = "looks", "tables"
"""What the page computes and exports, inside the run's folder."""
CONTACT_SHEETS = "contact_sheet_*.jpg"
FORMAT_VERSION = 1


class Run:
    """Turns poses into rows, and notes their timing and the episodes on the way."""

    def __init__(
        self, room: Room, with_settings: bool = True, recording: Recording | None = None
    ) -> None:
        """A replay may not know the settings of the nodes that answer it."""
        self._room, self._with_settings = room, with_settings
        self._footage: dict[str, object] = {}
        if recording:
            start_s, end_s = recording.span_s
            self._footage = {
                "recording": str(recording.path.resolve()),
                "fps": recording.fps,
                "span_s": [start_s, None if end_s == math.inf else end_s],
            }
        self._first_stamp_ns = self._last_stamp_ns = 0
        self._events: list[Episode] = []
        self.rates, self._presence = FrameRates(), Presence()
        self.instants, self._conversation = 0, Conversation()
        self.corrections: Sequence[Corrections] = ()
        """Those that fusion made on the way."""
        self.turns: Mapping[int, Array] = {}
        """Of a lone camera, by stamp: from its optical frame to that of its calibration."""
        self.is_self_calibrated, self.request = False, ""

    def rows(self, poses: HeadPoses, first_stamp_ns: int) -> Iterator[PoseRow]:
        self._first_stamp_ns, self._last_stamp_ns = first_stamp_ns, poses.stamp_ns
        self.instants += 1
        self._conversation.add(poses)
        self.rates.note("", poses.stamp_ns)
        time_s = (poses.stamp_ns - first_stamp_ns) / SECOND
        self._presence.note(time_s, (head.person for head in poses.heads))
        return pose_rows(poses, first_stamp_ns)

    def note(self, events: Iterable[Episode]) -> None:
        self._events += events

    def note_ends(self, ends: Iterable[Episode]) -> None:
        """Takes those that end an episode whose start is known."""
        started = set(self._events)
        self.note([end for end in ends if replace(end, end_ns=None) in started])

    @property
    def episodes(self) -> list[Episode]:
        return episodes_of(self._events, self._first_stamp_ns, self._last_stamp_ns)

    def finish(self, folder: Path, health: Health, cut_short: str = "") -> None:
        """Writes the description and the episodes beside the poses."""
        describe(
            folder,
            self._room,
            provenance_of(self._room.settings) if self._with_settings else {},
            self.corrections,
            first_stamp_ns=self._first_stamp_ns,
            last_stamp_ns=self._last_stamp_ns,
            frame_rate=self.rates.fastest(),
            instants=self.instants,
            **self._footage,
            **({"partial": cut_short} if cut_short else {}),
            **({"calibrated_from": "people"} if self.is_self_calibrated else {}),
            **({"request": self.request} if self.request else {}),
            turns={str(ns): turn.round(6).tolist() for ns, turn in self.turns.items()},
            people=list(map(asdict, self._presence.stays.values())),
            health=health.as_json(),
        )
        if self.is_self_calibrated:
            write_calibration(folder / CALIBRATION_FILE, self._room.calibrated_cameras)
        write_episodes(folder / ATTENTION_FILE, self.episodes)
        write_conversation(folder, *self._conversation.finish(self._first_stamp_ns))


def fit_file_of(reference: Path) -> Path:
    return reference.with_name(reference.stem + FIT_SUFFIX)


def pose_rows(poses: HeadPoses, first_stamp_ns: int = 0) -> Iterator[PoseRow]:
    for head in poses.heads:
        yield PoseRow(
            time_s=(poses.stamp_ns - first_stamp_ns) / SECOND,
            person=str(head.person),
            position=head.position,
            yaw=head.yaw,
            yaw_std=head.yaw_std,
            tilt=head.tilt,
            roll=head.roll,
            views=len(head.cameras),
            face_camera=head.face_camera,
        )


def provenance_of(settings: Settings) -> dict[str, object]:
    """Returns the settings and the hashes of their models, as `run.json` holds them."""
    return {"settings": settings.model_dump(mode="json"), "models": Models.of(settings).hashes()}


def describe(
    folder: Path,
    room: Room,
    provenance: dict[str, object],
    corrections: Iterable[Corrections] = (),
    **facts: object,
) -> None:
    """Writes `run.json`."""
    content = {"format_version": FORMAT_VERSION, "version": __version__, **facts}
    content["frame"], content["targets"] = room.frame, entries_of(room.placed_targets)
    content["bounds"] = room.bounds.entries()
    content["calibration"] = [
        camera_table(feed.camera)
        | ({"time_offset_s": feed.time_offset_s} if feed.time_offset_s else {})
        | ({"clock_rate": feed.clock_rate} if feed.clock_rate != 1 else {})
        | ({"crop": feed.crop} if feed.crop else {})
        for feed in room.feeds.values()
        if feed.is_calibrated
    ]
    content["assumed"] = [said for feed in room.feeds.values() for said in feed.assumptions()]
    if room.lift_m:
        content["lift_m"] = room.lift_m
    content["corrections"] = [entry for change in corrections for entry in _entries_of(change)]
    write_json(folder / RUN_FILE, content | provenance)


def _entries_of(corrections: Corrections) -> Iterator[dict[str, object]]:
    for camera, correction in corrections.cameras.items():
        entry: dict[str, object] = {"stamp_ns": corrections.stamp_ns, "camera": camera}
        entry["time_offset_s"] = round(correction.time_offset_s, 4)
        if viewpoint := correction.viewpoint:
            entry |= placement_table(Placement.at(viewpoint.position, viewpoint.rotation))
        yield entry | ({} if math.isnan(correction.height_m) else {"height_m": correction.height_m})
