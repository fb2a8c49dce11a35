"""The judgement, on views of people whose paths are known and cameras that are wrong on purpose."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import corner_cameras, perfect_views, walkers

from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.observations import SECOND, HeadView, HeadViews
from headpose_ros.stages.room import RoomStage

CAMERAS = {camera.name: camera for camera in corner_cameras()}
FPS = 5


def sitters(time_s, _=None):
    return [([n - 1, 0.5 * n * n - 1, 1.2], yaw) for n, (_, yaw) in enumerate(walkers(time_s))]


def posters(_, camera, seed=0, count=2):
    """Some in each view, which no other camera takes for heads."""
    rng = np.random.default_rng([seed, ord(camera)])
    return [(rng.uniform([-2, -3, 0.8], [2, 3, 2]), 0) for _ in range(count)]


def misread(views, real, believed, is_mirrored):
    """Returns the views of the `real` camera as the `believed` calibration reads their pixels."""
    heads = []
    for view in views.heads:
        place = real.position + view.sighting.ray
        if real.viewpoint.sees(place):
            x, y = real.project(place)[0]
            ray = believed.ray([639 - x if is_mirrored else x, y])
            zoom = real.lens.matrix[0, 0] / believed.lens.matrix[0, 0]
            size = zoom * view.sighting.angular_size
            sighting = replace(view.sighting, ray=ray, angular_size=size)
            estimates = [replace(e, pan=-e.pan) if is_mirrored else e for e in view.estimates]
            heads.append(HeadView(sighting, tuple(estimates)))
    return HeadViews(views.stamp_ns, believed.viewpoint, tuple(heads))


def health_of(people=walkers, believed=None, late_s=None, mirrored="", seconds=12, cameras=CAMERAS):
    """`believed(camera, time_s)` is the calibration in use, and `late_s` has the late starts."""
    stage = RoomStage(None)
    for frame in range(seconds * FPS):
        for name, real in cameras.items():
            heads = people(frame / FPS + (late_s or {}).get(name, 0), name)
            views = misread(
                perfect_views(real, frame * SECOND // FPS, heads),
                real,
                believed(real, frame / FPS) if believed else real,
                name == mirrored,
            )
            stage.add(views)
    stage.flush()
    return stage.health()


def turned(camera, rotation):
    rotation = rotation @ camera.rotation
    return replace(camera, placement=Placement(rotation, -rotation @ camera.position))


def panned(camera, degrees):
    return turned(camera, Rotation.from_euler("y", degrees, degrees=True).as_matrix())


def scaled(camera, factor):
    placement = Placement(camera.rotation, factor * camera.placement.translation)
    return replace(camera, placement=placement)


@pytest.mark.parametrize("people", [walkers, sitters])
def test_sound_cameras_agree(people):
    health = health_of(people)
    assert health.faults == health.warnings == health.notes == []
    for camera in health.cameras.values():
        assert (camera.images, camera.met_share) == (60, pytest.approx(1, abs=0.03))
        assert (camera.miss_m, camera.time_offset_s) == pytest.approx((0, 0), abs=0.02)


@pytest.mark.parametrize("people", [lambda *_: [], posters])
def test_an_empty_room_is_no_fault_whatever_hangs_on_its_walls(people):
    health = health_of(people)
    assert health.faults == health.warnings == []
    assert len(health.notes) == 1


def test_clutter_and_a_calibration_that_is_a_little_off_are_no_fault():
    health = health_of(lambda t, c: walkers(t) + posters(t, c), lambda c, _: panned(c, 0.7))
    assert health.faults == health.warnings == []
    assert all(0.03 < camera.miss_m < 0.07 for camera in health.cameras.values())


def test_cameras_that_share_no_view_are_no_fault():
    outward = {
        name: Camera.looking_at(
            name, np.array([x, 0, 2.5]), np.array([9 * x, 0, 1]), (640, 480), 500
        )
        for name, x in (("a", -0.5), ("b", 0.5))
    }

    def people(time_s, camera):
        middle = 10 * outward[camera].position * [1, 0, 0]
        return [(middle + place, yaw) for place, yaw in walkers(time_s + 99 * (camera == "a"))]

    assert health_of(people, cameras=outward).faults == []


NAMES = {"a": "b", "b": "a", "c": "c", "d": "d"}
BODY = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
MISTAKES = {
    'cameras "a", "b": their names are swapped': lambda c, _: replace(
        CAMERAS[NAMES[c.name]], name=c.name
    ),
    "all see heads, but their rays miss": lambda c, _: panned(c, 2),
    'camera "c": its rays miss': lambda c, _: panned(c, 5) if c.name == "c" else c,
    "is in feet": lambda c, _: scaled(c, 1 / 0.3048),
    'camera "d": the pose is that of a body': lambda c, _: turned(c, BODY) if c.name == "d" else c,
    "matrix is for another image size": lambda c, _: replace(
        c, lens=replace(c.lens.scaled((1280, 960)), size=c.size)
    ),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_wrong_calibration_is_named_and_no_clock_is_blamed(cause):
    health = health_of(believed=MISTAKES[cause], seconds=6)
    (fault,) = health.faults
    assert cause in fault
    assert health.warnings == []


def test_swapped_names_show_in_the_directions_of_someone_in_the_middle():
    def turning(time_s, _):
        return [([0, 0, 1.0], time_s)]  # where every camera's axis passes

    swapped = MISTAKES['cameras "a", "b": their names are swapped']
    (fault,) = health_of(turning, believed=swapped, seconds=6).faults
    assert "their names are swapped" in fault


def test_a_mirrored_camera_is_named():
    (fault,) = health_of(mirrored="b", seconds=6).faults
    assert fault.startswith('camera "b": the images are mirrored')


@pytest.mark.parametrize(("people", "late_s"), [(walkers, 0.4), (walkers, 25), (sitters, -2)])
def test_a_late_start_is_measured(people, late_s):
    health = health_of(people, late_s={"c": late_s}, seconds=round(12 + 1.2 * abs(late_s)))
    (fault,) = health.faults
    assert fault.startswith('camera "c": its clock')
    assert health.cameras["c"].time_offset_s == pytest.approx(late_s, abs=0.03)


def test_a_wrong_clock_and_a_wrong_pose_are_told_apart():
    clock, pose = health_of(
        believed=MISTAKES['camera "c": its rays miss'], late_s={"a": 1}, seconds=10
    ).faults
    assert clock.startswith('camera "a": its clock is 1.0')
    assert pose.startswith('camera "c": its rays miss')


def test_a_walker_whom_the_other_camera_never_finds_is_no_empty_room():
    pair = {name: CAMERAS[name] for name in "ab"}
    (fault,) = health_of(lambda t, c: walkers(t) if c == "a" else [], cameras=pair).faults
    assert fault.startswith('camera "a": people are seen')


@pytest.mark.parametrize(("seconds", "is_fault"), [(42, True), (100, False)])
def test_a_bump_is_dated_and_spoils_the_run_unless_it_is_brief(seconds, is_fault):
    def bumped(camera, time_s):
        return panned(camera, 8) if camera.name == "c" and time_s >= 20 else camera

    health = health_of(believed=bumped, seconds=seconds)
    said, mended = health.faults + health.warnings
    assert bool(health.faults) == is_fault
    assert said.startswith('camera "c": its rays miss')
    assert "first from 20 s" in said
    assert mended.startswith('camera "c": it has turned by 8°')


@pytest.mark.parametrize("names", ["ab", "ac", "bc"])
def test_one_of_two_cameras_that_is_turned_along_their_baseline_is_not_trusted(names):
    def believed(camera, _):
        about_vertical = Rotation.from_rotvec(10 * camera.rotation[:, 2], degrees=True)
        return turned(camera, about_vertical.as_matrix()) if camera.name == names[0] else camera

    (fault,) = health_of(believed=believed, cameras={n: CAMERAS[n] for n in names}).faults
    assert "their rays miss each other" in fault


def test_a_floor_that_puts_all_heads_out_of_the_room_is_named():
    def lifted(camera, _):
        position = camera.position + np.array([0, 0, 2])
        return replace(camera, placement=Placement.at(position, camera.rotation))

    (fault,) = health_of(believed=lifted, seconds=6).faults
    assert "the floor is not at z = 0" in fault
