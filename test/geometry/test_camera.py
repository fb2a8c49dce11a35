from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import floats

from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Camera, Placement, ray_axes
from headpose_ros.geometry.lens import Lens

CAMERA = Camera.looking_at("a", np.array([-3.0, 0, 2.7]), np.zeros(3), (640, 480), 500, -0.15)


@given(floats(0, 639), floats(0, 479))
def test_a_pixels_ray_projects_back_to_it(x, y):
    point = CAMERA.position + 4 * CAMERA.ray(np.array([x, y]))
    assert CAMERA.project(point)[0] == pytest.approx([x, y], abs=0.1)


def test_up_in_the_room_is_up_in_the_image_and_left_is_left():
    middle, above, left = CAMERA.project(np.array([[0, 0, 0], [0, 0, 0.5], [0, 0.5, 0]]))
    assert above[1] < middle[1]
    assert left[0] < middle[0]


def test_a_viewpoint_sees_neither_behind_nor_beside_itself():
    assert CAMERA.viewpoint.sees(np.zeros(3))
    assert not CAMERA.viewpoint.sees(2 * CAMERA.position)
    assert not CAMERA.viewpoint.sees(np.array([0, 5.0, 0]))


def test_upright_axes_undo_a_camera_on_its_side():
    roll = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1.0]])
    rolled = replace(
        CAMERA, placement=Placement(roll @ CAMERA.rotation, roll @ CAMERA.placement.translation)
    )
    ray = CAMERA.rotation[2]
    assert CAMERA.upright_axes(ray) == pytest.approx(500 * np.eye(2), abs=0.01)
    assert rolled.upright_axes(ray) == pytest.approx(500 * roll[:2, :2], abs=0.01)


def test_looking_straight_down_still_has_axes():
    assert np.linalg.det(ray_axes(np.array([0, 0, -1.0]))) == pytest.approx(1)


FISHEYE = replace(
    Lens.ideal((800, 800), 220), distortions=np.array([0.02, -0.004, 0, 0]), fisheye=True
)


@given(floats(0, 99), floats(-180, 180))
def test_a_fisheye_sees_to_its_rim_and_agrees_with_opencv_in_front(off_deg, around_deg):
    camera = Camera("wide", FISHEYE, Placement(np.eye(3), np.zeros(3)))
    ray = angles.direction(np.radians(around_deg), np.radians(90 - off_deg))
    (pixel,) = camera.project(ray)
    assert camera.ray(pixel) == pytest.approx(ray, abs=1e-5)
    assert camera.viewpoint.sees(ray)
    assert not camera.viewpoint.sees(angles.direction(np.radians(around_deg), np.radians(-12)))
    if off_deg < 89:
        still = np.zeros(3)
        known = cv2.fisheye.projectPoints(
            ray[None, None], still, still, FISHEYE.matrix, FISHEYE.distortions
        )
        assert pixel == pytest.approx(known[0].ravel(), abs=1e-4)
