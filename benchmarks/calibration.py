"""Calibration from people, in simulated rooms and in a real one."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.data import Data
from benchmarks.report import percent, publish
from benchmarks.stages import Outcome
from benchmarks.unknown_rooms import KINDS, UnknownRoom, unknown_room
from headpose_ros.calibration.comparison import difference
from headpose_ros.calibration.survey.solving import Calibration, calibrate
from headpose_ros.calibration.verdict import Health
from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.hindsight.faults import corrected_recording
from headpose_ros.observations import Correction
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recording import Recording, open_unchecked
from headpose_ros.results.rows import PoseRow
from headpose_ros.room.feeds import Feed
from headpose_ros.room.room import Room
from headpose_ros.room_setup.from_people.recorded import MAX_LAG_S
from headpose_ros.room_setup.from_people.watching import Watcher

ROOMS = 60
MAX_TURN_DEG, MAX_GAP_CM, MAX_SCALE_PERCENT = 4, 35, 5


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
COLUMNS = ["Direction", "Position", "Scale", "Floor", "Clock"]


def measure(data: Data) -> None:
    simulated(data)
    real(data)


class Survey(NamedTuple):
    """Holds what has become of one simulated room."""

    kind: str
    cameras: int
    placed: int
    within_doubt: int
    """The cameras whose truth is within the stated ±."""
    errors: Errors | None
    solving_s: float

    @classmethod
    def of(cls, room: UnknownRoom) -> "Survey":
        (found, solving_s), truth = _calibrated(open_unchecked(room.videos)), room.cameras
        if not found.cameras:
            return cls(room.kind, len(truth), 0, 0, None, solving_s)
        theirs = [truth[name] for name in found.cameras]
        change = difference(list(found.cameras.values()), theirs, without_scale=True)
        doubts = np.array([found.doubts[name][:2] for name in found.cameras])
        within = ((change.turns < doubts[:, 0]) & (change.gaps_m < doubts[:, 1])).sum()
        errors = Errors.of(found, truth, room.starts_s)
        return cls(room.kind, len(truth), len(theirs), int(within), errors, solving_s)


def simulated(data: Data) -> None:
    surveys = []
    for number in range(ROOMS):
        surveys.append(Survey.of(unknown_room(data, number)))
        print(number, surveys[-1], flush=True)
    kinds = {kind.capitalize(): [s for s in surveys if s.kind == kind] for kind in KINDS}
    columns = [_outcomes(some) for some in [*kinds.values(), surveys]]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    publish("calibration_outcomes", ["", *kinds, "All"], rows)
    table = np.array([survey.errors for survey in surveys if survey.errors])
    rows = [
        ["Median room", *Errors(*np.median(table, axis=0)).cells()],
        ["Worst room", *Errors(*table.max(axis=0)).cells()],
    ]
    publish("calibration_rooms", ["", *COLUMNS], rows)


def _outcomes(surveys: Sequence[Survey]) -> dict[str, object]:
    errors = [survey.errors for survey in surveys if survey.errors]
    scales = [s.errors.scale_percent for s in surveys if s.errors and s.placed >= 3]
    placed, within = sum(s.placed for s in surveys), sum(s.within_doubt for s in surveys)
    return {
        "Rooms": len(surveys),
        f"Accepted, although over {MAX_TURN_DEG}° or {MAX_GAP_CM} cm off": sum(
            one.turn_deg > MAX_TURN_DEG or one.gap_cm > MAX_GAP_CM for one in errors
        ),
        "Refused": sum(not survey.placed for survey in surveys),
        "Refused in part": sum(0 < survey.placed < survey.cameras for survey in surveys),
        "Cameras whose truth is within the ±": f"{within} of {placed}",
        f"Scale within {MAX_SCALE_PERCENT}%, with three cameras or more": (
            f"{sum(scale <= MAX_SCALE_PERCENT for scale in scales)} of {len(scales)}"
        ),
        "Solving, at most": f"{max(survey.solving_s for survey in surveys):.0f} s",
    }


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
        outcome, health = _run(bare, cameras, clocks_s, take.reference)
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
    return calibrate(
        {c: w.watched() for c, w in watchers.items()}, MAX_LAG_S
    ), time.process_time() - start_s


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


def _run(
    recording: Recording,
    cameras: Mapping[str, Camera],
    clocks_s: Mapping[str, float],
    reference: Sequence[PoseRow],
) -> tuple[Outcome, Health]:
    placed = replace(recording, room=Room.of(cameras.values()))
    timed = corrected_recording(placed, {c: Correction(s) for c, s in clocks_s.items()})
    pipeline = Pipeline(timed.room)
    poses = list(pipeline.run(timed.frames()))
    return Outcome.of(poses, reference), pipeline.health()
