"""Reads what a run has left, or a live session: a folder, a table of poses, or a bag."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from headpose_ros.calibration.verdict import Health
from headpose_ros.errors import InputError
from headpose_ros.files.text import read_json
from headpose_ros.files.validation import validated
from headpose_ros.geometry.camera import Camera
from headpose_ros.imaging.layout import Box
from headpose_ros.messages.own_messages import event_of, poses_of
from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.observations import SECOND, Episode
from headpose_ros.recordings.bag import Bag, is_bag
from headpose_ros.recordings.recording import open_unchecked
from headpose_ros.results.conversation import (
    GESTURES_FILE,
    Conversation,
    read_gestures,
    read_groups,
)
from headpose_ros.results.episodes import episodes_of, read_episodes
from headpose_ros.results.frame_rates import FrameRates, usual_interval
from headpose_ros.results.moves import Moves
from headpose_ros.results.presence import Stay
from headpose_ros.results.rows import PoseRow, PoseTable, column
from headpose_ros.results.run import ATTENTION_FILE, POSES_FILE, RUN_FILE, pose_rows
from headpose_ros.results.tables import read_rows
from headpose_ros.room.calibration import lens_from_table, placement_from_table
from headpose_ros.room.feeds import Feed
from headpose_ros.room.pictured_targets import in_room
from headpose_ros.room.room import ROOM_FRAME, Room
from headpose_ros.room.target_entries import targets_of
from headpose_ros.room.targets import Target

RATE_IMAGES = 200
POSES_TYPE, EVENT_TYPE = "headpose_ros/msg/HeadPoses", "headpose_ros/msg/AttentionEvent"


class _Description(BaseModel):
    first_stamp_ns: int = 0
    frame_rate: float | None = Field(default=None, gt=0)
    calibration: list[dict[str, Any]] = []
    targets: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    last_stamp_ns: int | None = None
    partial: str = ""
    health: Health | None = None
    frame: str = ROOM_FRAME
    recording: Path | None = None
    fps: float | None = None
    span_s: tuple[float | None, float | None] = (None, None)
    assumed: list[str] = []
    lift_m: float = 0.0
    people: list[Stay] = []
    corrections: list[dict[str, Any]] = []
    turns: dict[int, list[list[float]]] = {}


@dataclass(frozen=True)
class Results:
    """Holds a stored run, whose times, also those of the episodes, count from `first_stamp_ns`."""

    path: Path
    rows: Sequence[PoseRow] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)
    first_stamp_ns: int = 0
    frame_rate: float | None = None
    cameras: tuple[Camera, ...] = ()
    targets: tuple[Target, ...] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    cut_short: str = ""
    end_s: float = math.inf
    """That of the last instant, also if nobody was there, where it is known."""
    frame: str = ROOM_FRAME
    health: Health | None = None
    """None where the run has not judged itself."""
    recording: Path | None = None
    fps: float | None = None
    span_s: tuple[float | None, float | None] = (None, None)
    """The footage, and how it was read."""
    time_offsets_s: dict[str, float] = field(default_factory=dict)
    clock_rates: dict[str, float] = field(default_factory=dict)
    crops: dict[str, Box] = field(default_factory=dict)
    assumed: tuple[str, ...] = ()
    """What was taken for granted about cameras that have no calibration."""
    lift_m: float = 0.0
    moves: Moves = field(default_factory=Moves)
    groups: list[Episode] = field(default_factory=list)
    gestures: list[Episode] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return folder_of(self.path)

    @property
    def has_gestures(self) -> bool:
        """Whether they were looked for, even if none was found."""
        return bool(self.gestures) or all(
            (self.folder / f).exists() for f in (RUN_FILE, GESTURES_FILE)
        )

    @cached_property
    def frame_s(self) -> float:
        return 1 / self.frame_rate if self.frame_rate else usual_interval(self.rows)

    @cached_property
    def people(self) -> set[str]:
        return set(column(self.rows, "person"))

    @property
    def first_and_last_s(self) -> tuple[float, float]:
        """The times that the run covers, also those at which nobody was there."""
        times_s = (self.rows[0].time_s, self.rows[-1].time_s) if self.rows else ()
        start_s = min((self.span_s[0] or 0, *times_s))
        return start_s, max((self.end_s if self.end_s < math.inf else start_s, *times_s))

    def room_with(self, targets: tuple[Target, ...]) -> Room:
        """Returns its room with the targets of a file, which measures from a lone camera."""
        room = replace(Room.of(self.cameras), frame=self.frame, targets=targets)
        room = room.with_settings({"min_confidence": self.settings.get("min_confidence")})
        return room.levelled(self.cameras[0].rotation, self.lift_m) if self.lift_m else room


def folder_of(run: Path) -> Path:
    return run if run.is_dir() else run.parent


def read_stays(folder: Path) -> list[Stay]:
    """Returns who a run has reported, without reading its poses."""
    return validated(_Description, read_json(folder / RUN_FILE), folder / RUN_FILE).people


def read_results(path: Path) -> Results:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder; name the folder of a run")
    results = _described(Results(path))
    table = path / POSES_FILE if path.is_dir() else path
    if is_bag(path) and not (path / POSES_FILE).exists():
        return _with_bag(results, Bag(path))
    # A stray estimate may be anywhere, and is then scored as false.
    rows, attention = read_rows(table, max_height_m=math.inf), table.with_name(ATTENTION_FILE)
    if without_yaw := rows[np.isnan(rows.column("yaw"))]:
        raise InputError(
            f"{table}: no yaw_deg at {without_yaw[0].time_s} s; is this the reference? "
            "Name the poses first"
        )
    targets = [target.name for target in results.targets]
    episodes = read_episodes(attention, targets) if attention.exists() else []
    if (results.folder / RUN_FILE).exists():  # beside a bare table, they may be anyone's
        folder = results.folder
        results = replace(results, groups=read_groups(folder), gestures=read_gestures(folder))
    return replace(results, rows=rows, episodes=episodes)


def with_episodes_of(results: Results, folder: Path) -> Results:
    """Takes over the targets and episodes of another result, which has the same poses."""
    targets = _described(Results(folder)).targets
    episodes = read_episodes(folder / ATTENTION_FILE, [target.name for target in targets])
    return replace(results, targets=targets, episodes=episodes, groups=read_groups(folder))


def _described(results: Results) -> Results:
    file = results.folder / RUN_FILE
    if not file.exists():
        return results
    run = validated(_Description, read_json(file), file)
    cameras = tuple(
        Camera(
            str(table.get("name")), lens_from_table(table, file), placement_from_table(table, file)
        )
        for table in run.calibration
    )
    return replace(
        results,
        first_stamp_ns=run.first_stamp_ns,
        frame_rate=run.frame_rate,
        cameras=cameras,
        targets=tuple(
            in_room(t, {c.name: c for c in cameras}) for t in targets_of(run.targets, file)
        ),
        settings=run.settings,
        cut_short=run.partial,
        frame=run.frame,
        health=run.health,
        recording=run.recording,
        fps=run.fps,
        span_s=run.span_s,
        time_offsets_s={
            c.name: t.get("time_offset_s", 0) for c, t in zip(cameras, run.calibration, strict=True)
        },
        clock_rates={
            c.name: t.get("clock_rate", 1) for c, t in zip(cameras, run.calibration, strict=True)
        },
        crops={t["name"]: tuple(t["crop"]) for t in run.calibration if "crop" in t},
        assumed=tuple(run.assumed or (said for c in cameras for said in Feed.of(c).assumptions())),
        lift_m=run.lift_m,
        moves=Moves(run.corrections, run.turns, run.first_stamp_ns, file),
        end_s=((run.last_stamp_ns or math.inf) - run.first_stamp_ns) / SECOND,
    )


def _with_bag(results: Results, bag: Bag) -> Results:
    """Adds a session's poses and episodes.

    Times count from its first image if it has any, as they do when those are run again.
    """
    topics = bag.topics_of(POSES_TYPE)
    if len(topics) != 1:
        found = ", ".join(topics or (t for t in bag.types if bag.counts[t])) or "no message"
        raise InputError(
            f"{bag.path}: needs one topic of HeadPoses, and has: {found}; "
            "name the folder that `headpose run` has written"
        )
    rates, first_ns = FrameRates(), None
    with suppress(InputError):  # the poses are good even if the images are not
        for frame in islice(open_unchecked(bag.path).frames(), RATE_IMAGES):
            first_ns = frame.stamp_ns if first_ns is None else first_ns
            rates.note(frame.camera, frame.stamp_ns)
    rows: list[PoseRow] = []
    stamps, conversation = list[int](), Conversation()
    for message in bag.messages(topics):
        stamps.append(stamp_of(message.content))
        rates.note("", stamps[-1])
        first_ns = stamps[0] if first_ns is None else first_ns
        rows += pose_rows(poses := poses_of(message.content), first_ns)
        conversation.add(poses)
    if len(set(stamps)) < len(stamps):
        raise InputError(
            f"{bag.path}: its stamps repeat, as when a recording is played twice; "
            "record each replay by itself"
        )
    events = (event_of(message.content) for message in bag.messages(bag.topics_of(EVENT_TYPE)))
    groups, gestures = conversation.finish(first_ns or 0)
    return replace(
        results,
        groups=groups,
        gestures=gestures,
        recording=bag.path,
        rows=PoseTable.of(sorted(rows, key=lambda row: row.time_s)),
        episodes=episodes_of(events, first_ns or 0, max(stamps)),
        first_stamp_ns=first_ns or 0,
        frame_rate=rates.fastest(),
        end_s=(max(stamps) - (first_ns or 0)) / SECOND,
        cut_short="" if bag.is_whole else "the bag is cut short",
    )
