from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import floats
from scipy.spatial.transform import Rotation
from support import corner_cameras

from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.room.plausibility import placement_fault

Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
Z_DOWN = np.diag([1, -1, -1])
BODY = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
MISTAKES = {
    "millimetres": lambda r, t: (r, 1000 * t),
    "centimetres": lambda r, t: (r, 100 * t),
    "inches": lambda r, t: (r, t / 0.0254),
    "y as its vertical": lambda r, t: (r @ Y_UP, t),
    "z pointing down": lambda r, t: (r @ Z_DOWN, t),
    "body frame": lambda r, t: (BODY @ r, BODY @ t),
    "under the floor": lambda r, t: (r, t + r @ [0, 0, 3]),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_the_usual_mistakes_are_named(cause):
    cameras = [
        replace(c, placement=Placement(*MISTAKES[cause](c.rotation, c.placement.translation)))
        for c in corner_cameras()
    ]
    assert cause in placement_fault(cameras)


@given(floats(-np.pi, np.pi), floats(-np.pi, np.pi), floats(0, 1))
def test_cameras_may_be_rolled_and_look_straight_down(turn, roll, inwards):
    cameras = [
        replace(
            c, placement=Placement.looking_at(c.position, c.position * [inwards, inwards, 0], roll)
        )
        for c in corner_cameras(turn)
    ]
    assert placement_fault(cameras) is None


def placed(*ends):
    return [
        Camera.looking_at(str(n), np.array(position, float), np.array(target), (1280, 720), 900)
        for n, (position, target) in enumerate(ends)
    ]


def moved(cameras, rotation, shift):
    """The same cameras in the frame whose point x is the room's rotation @ x + shift."""
    return [
        replace(
            c,
            placement=Placement(
                c.rotation @ rotation, c.placement.translation + c.rotation @ shift
            ),
        )
        for c in cameras
    ]


DESK = placed(*(([x, y, z], [0, 0, 1.2]) for x, y, z in [(-0.6, 0.1, 0.8), (0.2, 0.9, 1.0)]))


@pytest.mark.parametrize("origin_height_m", [0, 0.8, 2.7, 6])
@pytest.mark.parametrize("cameras", [corner_cameras(), corner_cameras()[::2], DESK])
def test_a_frame_near_a_cameras_own_is_not_upright_at_any_height(cameras, origin_height_m):
    turn = cameras[0].rotation.T @ Rotation.from_rotvec([0.05, -0.1, 0.03]).as_matrix()
    origin = cameras[0].position + turn @ [0.1, -0.05, 0.2 - origin_height_m]
    fault = placement_fault(moved(cameras, turn, origin))
    assert f'origin is a camera, "{cameras[0].name}", so it is not upright' in fault


def test_a_frame_on_a_tilted_board_is_not_upright():
    turn = Rotation.from_euler("zx", [30, 55], degrees=True).as_matrix()
    assert "55° off" in placement_fault(moved(corner_cameras(), turn, turn @ [0, 0, -9]))


def test_a_desk_in_inches_is_too_high_to_see_a_head():
    cameras = [
        replace(c, placement=Placement(c.rotation, c.placement.translation / 0.0254)) for c in DESK
    ]
    assert "in inches" in placement_fault(cameras)


def test_odd_but_real_rooms_are_accepted():
    on_the_table = replace(DESK[0], placement=Placement(np.eye(3), np.array([0, 0, -0.75])))
    overhead = placed(([0, 0, 3], [0, 0, 0]), ([1, 0, 3], [1, 0, 0]), ([0, 1, 12], [0, 1, 0]))
    back_to_back = placed(([1, 0, 2], [5, 0, 1]), ([1, 0, 2], [-5, 0, 1]))
    for cameras in (
        DESK,
        overhead,
        back_to_back,
        [on_the_table, *corner_cameras()],
    ):
        assert placement_fault(cameras) is None


def test_two_cameras_cannot_have_one_pose():
    a, b, *_ = corner_cameras()
    assert '"a" and "twin" have one pose' in placement_fault([a, b, replace(a, name="twin")])


@pytest.mark.parametrize("inwards", [0.6, 0.9])
def test_a_body_frame_is_named_on_steep_cameras_too(inwards):
    cameras = []
    for camera in corner_cameras():
        steep = Placement.looking_at(camera.position, camera.position * [inwards, inwards, 0])
        body = Placement(BODY @ steep.rotation, BODY @ steep.translation)
        cameras.append(replace(camera, placement=body))
    assert "body frame" in placement_fault(cameras)
