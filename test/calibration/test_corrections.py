"""A running room whose cameras are off, with the views of people who walk about."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import corner_cameras, noisy_views, walkers

from headpose_ros.calibration.corrections import remarks_on
from headpose_ros.calibration.monitor import Monitor
from headpose_ros.fusion.fuser import Fuser
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Placement
from headpose_ros.observations import SECOND
from headpose_ros.room.feeds import AT_THE_ORIGIN
from headpose_ros.settings import Settings
from headpose_ros.stages.room import RoomStage

CAMERAS, FPS, START_S = corner_cameras(), 8, 1000


def play(seconds, errors_s=None, delays_s=None, stated=None, people=walkers, cameras=CAMERAS):
    """Stamps are off by `errors_s`, and views arrive `delays_s` after they were taken."""
    errors_s, delays_s, rng = errors_s or {}, delays_s or {}, np.random.default_rng(0)
    stage, poses = RoomStage(Fuser(Settings()), Monitor(is_alone=len(cameras) == 1)), []
    times_s = np.arange(0, seconds, 1 / FPS)
    arrivals = [(t + delays_s.get(c.name, 0.02), t, c) for t in times_s for c in cameras]
    for arrival_s, time_s, camera in sorted(arrivals, key=lambda arrival: arrival[0]):
        stamp_ns = round((START_S + time_s + errors_s.get(camera.name, 0)) * SECOND)
        believed = stated(camera, time_s) if stated else camera
        views = noisy_views(rng, camera, believed, stamp_ns, people(time_s))
        poses += stage.add(views, round((START_S + arrival_s) * SECOND))
    return stage.monitor, poses


def assert_right(poses):
    for instant in poses[-2 * FPS :]:
        truth = walkers(instant.stamp_ns / SECOND - START_S)
        assert len(instant.heads) == len(truth)
        for head in instant.heads:
            place, yaw = min(truth, key=lambda true: np.linalg.norm(head.position - true[0]))
            assert np.linalg.norm(head.position - place) < 0.08
            assert angles.distance(head.yaw, yaw) < 0.25
    assert np.mean([len(head.cameras) for p in poses[-2 * FPS :] for head in p.heads]) > 3.5


def offsets_s(monitor):
    return {name: c.time_offset_s for name, c in monitor.corrections.cameras.items()}


def test_a_sound_room_is_left_alone():
    monitor, _ = play(25)
    assert (monitor.corrections.cameras, list(monitor.found)) == ({}, [])


@pytest.mark.parametrize(
    ("errors_s", "delays_s"),
    [
        ({"a": 0.4, "c": -0.9}, {}),
        ({"a": -0.4, "b": -0.4}, {}),
        ({"a": 0.8, "b": 0.8}, {"a": 0.82, "b": 0.82}),
    ],
)
def test_clocks_are_corrected_to_the_true_one(errors_s, delays_s):
    monitor, poses = play(18, errors_s, delays_s)
    assert offsets_s(monitor) == pytest.approx({c: -s for c, s in errors_s.items()}, abs=0.02)
    assert_right(poses)


def test_a_bumped_camera_is_placed_again_and_rejoins():
    true, turn = CAMERAS[2], Rotation.from_rotvec([6, 8, 0], degrees=True).as_matrix()
    before = replace(true, placement=Placement.at(true.position, turn @ true.rotation))
    monitor, poses = play(18, stated=lambda camera, _: before if camera is true else camera)
    (correction,) = monitor.corrections.cameras.values()
    assert np.degrees(correction.turn) == pytest.approx(10, abs=0.7)
    assert remarks_on(monitor.corrections)[0].startswith('camera "c": it has turned by 10°')
    assert_right(poses)


def test_swapped_cameras_are_no_bump():
    swapped = {"a": replace(CAMERAS[1], name="a"), "b": replace(CAMERAS[0], name="b")}
    monitor, _ = play(14, stated=lambda camera, _: swapped.get(camera.name, camera))
    assert monitor.corrections.cameras == {}


@pytest.mark.parametrize("camera", CAMERAS[:2])
def test_a_lone_camera_finds_its_pitch_and_height(camera):
    level = replace(camera, placement=AT_THE_ORIGIN)
    monitor, poses = play(35, stated=lambda *_: level, cameras=[camera])
    correction = monitor.corrections.cameras[camera.name]
    assert correction.viewpoint.rotation[:, 2] == pytest.approx(camera.rotation[:, 2], abs=0.04)
    assert correction.height_m == pytest.approx(camera.position[2], abs=0.2)
    assert np.ptp([head.position[2] for p in poses[-40:] for head in p.heads]) < 0.6


def test_someone_who_only_turns_levels_nothing():
    level = replace(CAMERAS[0], placement=AT_THE_ORIGIN)
    monitor, _ = play(
        25, stated=lambda *_: level, people=lambda t: [([0, 0, 1.6], t)], cameras=CAMERAS[:1]
    )
    assert monitor.corrections.cameras == {}
