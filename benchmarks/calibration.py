"""Calibration from people, in simulated rooms and in a real one."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.data import Data
from benchmarks.report import degrees, percent, publish
from benchmarks.stages import Outcome
from benchmarks.unknown_rooms import UnknownRoom, unknown_room
from headpose_ros.fusion.fitting.comparison import difference
from headpose_ros.fusion.health.verdict import Health
from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.observations import Correction
from headpose_ros.offline.hindsight import corrected_recording
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recording import REFERENCE_FILE, Recording, open_unchecked
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.tables import read_rows
from headpose_ros.room.feeds import Feed
from headpose_ros.room.room import Room
from headpose_ros.room_setup.from_people.calibration import Calibration, calibrate
from headpose_ros.room_setup.from_people.recorded import MAX_LAG_S
from headpose_ros.room_setup.from_people.watching import Watcher

ROOMS, SCORED_S = 20, (10, 30)
"""Runs are compared over this time, in which every camera has started."""


class Errors(NamedTuple):
    """Holds the worst camera's errors, with the scale taken out of its position."""

    turn_deg: float
    gap_cm: float
    scale_percent: float
    floor_cm: float
    clock_ms: float

    @classmethod
    def of(
        cls, found: Calibration, truth: Mapping[str, Camera], starts_s: Mapping[str, float]
    ) -> "Errors":
        ours, theirs = list(found.cameras.values()), [truth[name] for name in found.cameras]
        shape, whole = difference(ours, theirs, without_scale=True), difference(ours, theirs)
        lags_s = np.array([found.clocks_s[name] - starts_s[name] for name in found.cameras])
        return cls(
            math.degrees(shape.turns.max()),
            100 * shape.gaps_m.max(),
            100 * abs(shape.scale - 1),
            100 * abs(whole.shift[2]),
            1000 * np.abs(lags_s - np.median(lags_s)).max(),
        )

    def cells(self) -> list[str]:
        return [
            f"{value:.{digits}f}{unit}" for value, (digits, unit) in zip(self, UNITS, strict=True)
        ]


UNITS = [(1, "°"), (0, " cm"), (1, "%"), (0, " cm"), (0, " ms")]
TOLERANCES = Errors(1, 10, 5, 10, 20)
COLUMNS = ["Direction", "Position", "Scale", "Floor", "Clock"]


def measure(data: Data) -> None:
    simulated(data)
    real(data)


def simulated(data: Data) -> None:
    errors, scores, seconds, partial = [], [], [], 0
    for number in range(ROOMS):
        room = unknown_room(data, number)
        recording = open_unchecked(room.videos)
        found, solving_s = _calibrated(recording)
        partial += bool(found.missing)
        seconds += [solving_s] * (len(room.cameras) == 4)
        if found.cameras:
            errors.append(Errors.of(found, room.cameras, room.starts_s))
            scores.append(_scores(room, recording, found))
            print(
                number, len(room.cameras), errors[-1].cells(), scores[-1], found.missing, flush=True
            )
    table = np.array(errors)
    within = table <= TOLERANCES
    rows = [
        ["Median room", *Errors(*np.median(table, axis=0)).cells()],
        ["Worst room", *Errors(*table.max(axis=0)).cells()],
        ["Aim", *TOLERANCES.cells()],
        [f"Rooms within it, of {ROOMS}", *within.sum(axis=0)],
    ]
    publish("calibration_rooms", ["", *COLUMNS], rows)
    (true_found, true_yaw), (own_found, own_yaw) = np.mean(scores, axis=0)
    loss_found, loss_yaw = np.max(np.diff(scores, axis=1)[:, 0] * [-100, 1], axis=0)
    rows = [
        ["Rooms within all five aims", int(within.all(axis=1).sum())],
        ["Rooms in which a camera was refused", partial],
        [
            "Found, with the true calibration and with this",
            f"{percent(true_found)}, {percent(own_found)}",
        ],
        ["Yaw error, likewise", f"{degrees(true_yaw)}, {degrees(own_yaw)}"],
        ["The worst room's loss in each", f"{loss_found:.1f} points, {degrees(loss_yaw)}"],
        ["Solving a minute of four cameras, beyond reading them", f"{max(seconds):.0f} s"],
    ]
    publish("calibration_runs", ["", "Result"], rows)


def real(data: Data) -> None:
    take = data.real("dim_lab")
    own = take.recording.room.cameras
    bare = take.recording.with_room(Room({name: Feed(name, name) for name in own}))
    found, _ = _calibrated(bare)
    rows = []
    for name, cameras, clocks_s in [
        ("Its own", own, dict.fromkeys(own, 0.0)),
        ("From people", _in_frame_of(found, own, without_scale=True), found.clocks_s),
    ]:
        outcome, health = _run(bare, cameras, clocks_s, take.reference, (None, None))
        misses_cm = [100 * (camera.miss_m or 0) for camera in health.cameras.values()]
        figures = percent(outcome.score.found or 0), percent(outcome.score.false or 0)
        rows.append([name, f"{np.mean(misses_cm):.1f} cm", f"{max(misses_cm):.1f} cm", *figures])
    publish(
        "calibration_real",
        ["Calibration", "Rays miss by", "In the worst camera", "Found", "False"],
        rows,
    )
    publish(
        "calibration_real_errors", COLUMNS, [Errors.of(found, own, dict.fromkeys(own, 0.0)).cells()]
    )


def _calibrated(recording: Recording) -> tuple[Calibration, float]:
    watchers = {
        n: Watcher(feed, recording.room.settings) for n, feed in recording.room.feeds.items()
    }
    for frame in recording.frames():
        watchers[frame.camera].add(frame)
    start_s = time.process_time()
    return calibrate(watchers, MAX_LAG_S), time.process_time() - start_s


def _in_frame_of(
    found: Calibration, truth: Mapping[str, Camera], without_scale: bool
) -> dict[str, Camera]:
    change = difference(
        list(found.cameras.values()), [truth[name] for name in found.cameras], without_scale
    )
    scale = change.scale if without_scale else 1
    return {
        name: replace(
            camera,
            placement=Placement.at(
                change.rotation @ camera.position / scale + change.shift,
                camera.rotation @ change.rotation.T,
            ),
        )
        for name, camera in found.cameras.items()
    }


def _scores(room: UnknownRoom, recording: Recording, found: Calibration) -> list[list[float]]:
    """Returns the share found and the yaw error, with the true calibration and with ours."""
    truth, reference = room.cameras, read_rows(room.folder / REFERENCE_FILE)
    shift_s = np.median([room.starts_s[name] - found.clocks_s[name] for name in found.cameras])
    ours = (
        _in_frame_of(found, truth, without_scale=False),
        {c: s + shift_s for c, s in found.clocks_s.items()},
    )
    outcomes = (
        _run(recording, cameras, clocks_s, reference, SCORED_S)[0]
        for cameras, clocks_s in ((truth, room.starts_s), ours)
    )
    return [[o.score.found or 0, o.score.yaw_error_deg or math.nan] for o in outcomes]


def _run(
    recording: Recording,
    cameras: Mapping[str, Camera],
    clocks_s: Mapping[str, float],
    reference: Sequence[PoseRow],
    span_s: tuple[float | None, float | None],
) -> tuple[Outcome, Health]:
    placed = replace(recording, room=Room.of(cameras.values()))
    timed = corrected_recording(placed, {c: Correction(s) for c, s in clocks_s.items()})
    pipeline = Pipeline(timed.room)
    poses = list(pipeline.run(timed.between(*span_s).frames()))
    start_s, end_s = span_s
    rows = [
        row for row in reference if start_s is None or start_s + 1 < row.time_s < (end_s or 0) - 0.2
    ]
    return Outcome.of(poses, rows), pipeline.health()
