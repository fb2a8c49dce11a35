"""Simulated rooms with all kinds of cameras, whose videos start apart and have no calibration."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.data import Data
from headpose_ros.arrays import Array
from headpose_ros.files.output import staged
from headpose_ros.files.text import read_json, write_json
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.geometry.lens import Lens
from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.recording import REFERENCE_FILE
from headpose_ros.recordings.writers import write_videos
from headpose_ros.results.tables import TRUTH_COLUMNS, write_rows
from headpose_ros.room.calibration import CALIBRATION_FILE, read_calibration
from headpose_ros.simulation.behaviour import Body, postures_of
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.film import Film, Script
from headpose_ros.simulation.renderer import Person, Renderer
from headpose_ros.simulation.scenery import CAMERA_PLACES, HALF_ROOM_M
from headpose_ros.simulation.sensor import Sensor
from headpose_ros.simulation.skeleton import Posture

SECONDS, MAX_START_S, SIZE = 40, 10, (640, 480)
STEPS_PER_S, STEPS_PER_FRAME = 60, 12
"""People move in fine steps, so that cameras of 5 fps can be out of phase."""
KINDS = ("walks", "laps", "corridor", "meeting")
VIDEOS, STARTS_FILE = "videos", "starts.json"


@dataclass(frozen=True)
class UnknownRoom:
    """Holds a folder of bare videos, and the truth beside it."""

    folder: Path

    @property
    def kind(self) -> str:
        return self.folder.name.split("_")[-2]

    @property
    def videos(self) -> Path:
        return self.folder / VIDEOS

    @property
    def cameras(self) -> dict[str, Camera]:
        return read_calibration(self.folder / CALIBRATION_FILE)

    @property
    def starts_s(self) -> dict[str, float]:
        return read_json(self.folder / STARTS_FILE)


def unknown_room(data: Data, number: int, split: Split = "test") -> UnknownRoom:
    """Films a room, unless it is in the cache. Numbers go through kinds, cameras and crowds."""
    kind, people = KINDS[number % len(KINDS)], 1 + number // len(KINDS) % 4
    folder = data.cache / f"unknown_{split}_{kind}_{number}"
    if not (folder / STARTS_FILE).exists():
        avatars, panoramas = data.folder / "avatars", data.folder / "panoramas"
        script = Script(avatars, panoramas, split, people, SECONDS + MAX_START_S, number)
        if kind == "meeting":
            script = replace(script, meeting=True, people=people + 1)
        film = Film(replace(script, fps=STEPS_PER_S, restyle=True))
        rng = np.random.default_rng([number, len(split)])
        if kind in ("laps", "corridor"):
            film.postures = _rounds(rng, _course(rng, kind), people, film.length)
        with staged(folder) as stage:
            _film(film, 2 + number % 7, rng, stage)
    return UnknownRoom(folder)


def _course(rng: np.random.Generator, kind: str) -> Array:
    """Returns a closed path: round or oval about the table, or up and down a narrow lane."""
    turns = np.linspace(0, rng.choice([-2, 2]) * np.pi, 720)
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    if kind == "corridor":
        return np.asarray(circle * [0.3, rng.uniform(2, 2.7)] + [1.5, 0])
    return np.asarray(circle * [1.7, rng.choice([1.7, 2.4])])


def _rounds(
    rng: np.random.Generator, course: Array, people: int, steps: int
) -> list[list[Posture]]:
    """Has people follow each other along a course, at one steady pace."""
    lengths = np.cumsum(np.linalg.norm(np.diff(course, axis=0, prepend=course[:1]), axis=1))
    pace, dt = rng.uniform(0.7, 1.2), 1 / STEPS_PER_S

    def place(walked: float) -> Array:
        return np.array([np.interp(walked % lengths[-1], lengths, axis) for axis in course.T])

    def walk(body: Body) -> Iterator[None]:
        while True:
            body.walked += pace * dt
            body.place = place(body.walked)
            body.yaw = angles.azimuth(place(body.walked + 0.2) - place(body.walked - 0.2))
            yield

    bodies = [
        Body(course[0], 0, False, speed=pace, walked=lengths[-1] * number / people)
        for number in range(people)
    ]
    lives = [postures_of(rng, body, walk(body), dt) for body in bodies]
    return [[next(life) for life in lives] for _ in range(steps)]


def _film(film: Film, count: int, rng: np.random.Generator, folder: Path) -> None:
    cameras = [_camera(rng, str(name)) for name in rng.permutation(list(CAMERA_PLACES))[:count]]
    starts = rng.integers(MAX_START_S * STEPS_PER_S, size=count)
    starts -= starts.min()
    renderer = Renderer()
    sensors = [Sensor(camera, film.scenery, renderer, rng) for camera in cameras]
    frames = (
        Frame(
            camera.name,
            step * SECOND // STEPS_PER_S,
            sensor.capture(
                list(map(Person, film.avatars, film.postures[start + step], film.looks))
            ),
        )
        for step in range(0, SECONDS * STEPS_PER_S, STEPS_PER_FRAME)
        for camera, sensor, start in zip(cameras, sensors, starts.tolist(), strict=True)
    )
    write_videos(folder / VIDEOS, cameras, frames)
    (folder / VIDEOS / CALIBRATION_FILE).rename(folder / CALIBRATION_FILE)
    write_rows(folder / REFERENCE_FILE, film.truth(), TRUTH_COLUMNS)
    starts_s = (starts / STEPS_PER_S).tolist()
    write_json(folder / STARTS_FILE, {c.name: s for c, s in zip(cameras, starts_s, strict=True)})


def _camera(rng: np.random.Generator, name: str) -> Camera:
    """Returns one of 50° to 110° with barrel distortion, hung and aimed by eye."""
    place = CAMERA_PLACES[name] * (HALF_ROOM_M - rng.uniform(0.1, 0.3, 2))
    position = np.append(place, rng.uniform(2.1, 2.9))
    target = np.array([0, 0, 1.1]) + rng.normal(0, [0.4, 0.4, 0.12])
    edge = math.tan(math.radians(rng.uniform(50, 110)) / 2)
    barrel = rng.uniform(-0.06, 0) / max(edge, 0.7) ** 2
    lens = Lens.ideal(SIZE, SIZE[0] / 2 / (edge * (1 + barrel * edge**2)))
    lens = replace(lens, distortions=np.array([barrel, 0, 0, 0, 0]))
    return Camera(name, lens, Placement.looking_at(position, target, rng.normal(0, 0.035)))
