"""What several test modules need: a room of cameras, perfect views, and the command line."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from headpose_ros.evaluation.metrics import score
from headpose_ros.evaluation.references import compare_with
from headpose_ros.fusion.fuser import Fuser
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.camera import Camera, ray_axes
from headpose_ros.observations import Estimate, HeadPose, HeadView, HeadViews, Sighting
from headpose_ros.recordings.recording import open_recording
from headpose_ros.results.run import describe, provenance_of
from headpose_ros.results.stored import read_results
from headpose_ros.results.tables import POSE_COLUMNS, write_rows
from headpose_ros.settings import Settings
from headpose_ros.stages.room import RoomStage

ROOT = Path(__file__).parents[1]
DEMO, WALKERS = ROOT / "headpose_ros" / "demo", ROOT / "test" / "walkers"
HEADPOSE = [sys.executable, "-m", "headpose_ros"]
PAPER_SETTINGS = ["--estimator=mlp", "--rule=confusion_sum", "--alignment=ellipse"]
FRAME_NS = 66_666_667
FIRST_NS = 1_790_000_000 * 10**9
CORNERS = {"a": (-2.5, -3.5), "b": (2.5, -3.5), "c": (2.5, 3.5), "d": (-2.5, 3.5)}
RATES = np.random.default_rng(0).uniform(0.1, 1.0, (3, 3, 4))
"""Of the waves in each of three people's x, y and yaw. Their sum never repeats."""


def corner_cameras(turn=0.0):
    spin = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    return [
        Camera.looking_at(name, np.array([*spin @ xy, 2.7]), np.array([0, 0, 1.0]), (640, 480), 500)
        for name, xy in CORNERS.items()
    ]


def walkers(time_s, _=None):
    """Returns the position and yaw of three people."""
    waves = np.sin(RATES * (time_s + 50)).sum(axis=-1) / 2
    return [([x, 1.3 * y, 1.5 + 0.1 * n], 3 * yaw) for n, (x, y, yaw) in enumerate(waves)]


def perfect_view(camera, position, yaw, track=0, probability=1.0, faces_only=False, spread=0.3):
    offset = np.asarray(position) - camera.position
    distance = np.linalg.norm(offset)
    pan = angles.pan_from_yaw(yaw, offset)
    bump, is_facial = circular.bump(pan, spread), abs(pan) <= np.pi / 2
    posterior = bump if is_facial or not faces_only else None
    estimate = Estimate("cnn", pan, float(is_facial), bump, posterior)
    return HeadView(Sighting(track, offset / distance, 0.23 / distance, probability), (estimate,))


def perfect_views(camera, stamp_ns, heads, **options):
    """`heads` are pairs of position and yaw."""
    views = [perfect_view(camera, *head, track, **options) for track, head in enumerate(heads)]
    return HeadViews(stamp_ns, camera.viewpoint, tuple(views))


def noisy_views(rng, camera, believed, stamp_ns, heads):
    """Returns what `camera` sees of the heads, as read by the calibration `believed`."""
    views = []
    for track, (position, yaw) in enumerate(heads):
        if camera.viewpoint.sees(np.array(position)):
            middle = position + rng.normal(0, 0.01, 3)
            sight = (middle - camera.position) / np.linalg.norm(middle - camera.position)
            half_m = 0.115 * np.exp(rng.normal(0.05, 0.04))
            ends = middle + np.outer([0, -half_m, half_m], ray_axes(sight)[1])
            ray, top, bottom = map(believed.ray, camera.project(ends))
            view = perfect_view(camera, position, yaw + rng.normal(0, 0.07), track)
            size = float(np.linalg.norm(top - bottom))
            views.append(replace(view, sighting=replace(view.sighting, ray=ray, angular_size=size)))
    return HeadViews(stamp_ns, believed.viewpoint, tuple(views))


def fuse(script, frames, settings=None, cameras=None, **options):
    """`script(frame, camera)` lists the position and yaw of the heads that the camera finds."""
    fuser, results = Fuser(settings or Settings()), []
    stage = RoomStage(fuser)
    for frame in range(frames):
        for camera in cameras or corner_cameras():
            views = perfect_views(camera, frame * FRAME_NS, script(frame, camera.name), **options)
            results += stage.add(views)
    return [poses.heads for poses in results + stage.flush()]


def environment():
    paths = [str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths)}


def headpose(*arguments, succeeds=True):
    command = [*HEADPOSE, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, env=environment(), timeout=300)
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


def scored(poses, reference):
    return score(compare_with(read_results(poses), reference))


def head_at(person, position, yaw_deg):
    yaw = angles.wrap(np.radians(yaw_deg))
    bump = circular.bump(yaw, np.radians(3))
    return HeadPose(person, np.array(position, float), np.eye(3), yaw, 0.05, 0.0, bump, ("a",))


def noisy_run(folder, truth, yaw_noise_deg=2.0):
    """A run's folder with the truth and noise in place of estimates, under other numbers."""
    rng, std = np.random.default_rng(0), np.radians(yaw_noise_deg)
    rows = [
        replace(
            row,
            person=str(10 + int(row.person)),
            position=row.position + rng.normal(0, 0.01, 3),
            yaw=row.yaw + rng.normal(0, std),
            yaw_std=std,
            views=int(rng.integers(2, 5)),
        )
        for row in truth
    ]
    folder.mkdir()
    write_rows(folder / "poses.csv", rows, POSE_COLUMNS)
    room = open_recording(WALKERS).room
    describe(folder, room, provenance_of(room.settings), first_stamp_ns=FIRST_NS, frame_rate=15)
    return folder
