"""The size of the report of an hour with ten people, and the time that it takes to make."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.data import Data
from benchmarks.processes import timed
from benchmarks.report import publish
from headpose_ros.observations import SECOND, Episode
from headpose_ros.recordings.recording import REFERENCE_FILE
from headpose_ros.results.episodes import write_episodes
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.run import (
    ATTENTION_FILE,
    POSES_FILE,
    REPORT_FILE,
    describe,
    provenance_of,
)
from headpose_ros.results.tables import POSE_COLUMNS, TRUTH_COLUMNS, write_rows
from headpose_ros.room.room import Room
from headpose_ros.room.targets import person_target
from headpose_ros.simulation.behaviour import crowd
from headpose_ros.simulation.meeting import TARGETS
from headpose_ros.simulation.scenery import room_cameras

PEOPLE, SECONDS, FPS, LOOK_S = 10, 3600, 15, 2


def an_hour(data: Data) -> Path:
    if not (run := data.cache / "an_hour").exists():
        _write_run(run)
    return run


def measure(data: Data) -> None:
    run = an_hour(data)
    usage, size_mb = timed("report", run), (run / REPORT_FILE).stat().st_size / 1e6
    row = [
        PEOPLE * SECONDS * FPS,
        f"{size_mb:.1f} MB",
        f"{usage.wall_s:.1f} s",
        f"{usage.peak_mb:.0f} MB",
    ]
    publish("long_report", ["Poses", "Size", "Made in", "Peak memory"], [row])


def _write_run(run: Path) -> None:
    """Writes the simulator's truth with noise, and a new look every two seconds.

    Nothing is rendered.
    """
    run.mkdir(parents=True)
    rng = np.random.default_rng(0)
    truth = list(_truth(rng))
    noise = np.radians(rng.normal(0, 4, len(truth)))
    poses = (
        replace(row, yaw=row.yaw + error, yaw_std=np.radians(4), views=int(rng.integers(2, 5)))
        for row, error in zip(truth, noise, strict=True)
    )
    write_rows(run / POSES_FILE, poses, POSE_COLUMNS)
    write_rows(run / REFERENCE_FILE, truth, TRUTH_COLUMNS)
    names = [target.name for target in TARGETS] + list(map(person_target, range(PEOPLE)))
    looks = (
        Episode(
            "attention", (person,), rng.choice(names), start * SECOND, (start + LOOK_S) * SECOND
        )
        for start in range(0, SECONDS, LOOK_S)
        for person in range(PEOPLE)
    )
    write_episodes(run / ATTENTION_FILE, looks)
    room = replace(Room.of(room_cameras(rng, 4, 640)), targets=TARGETS)
    describe(run, room, provenance_of(room.settings), frame_rate=FPS)


def _truth(rng: np.random.Generator) -> Iterator[PoseRow]:
    for index, postures in enumerate(islice(crowd(rng, PEOPLE, 1 / FPS), SECONDS * FPS)):
        for person, posture in enumerate(postures):
            position = np.append(posture.place, 1.65 - 0.4 * posture.seated)
            yield PoseRow(index / FPS, str(person), position, posture.head_yaw)
