from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import floats
from scipy.spatial.distance import cdist
from support import corner_cameras, fuse, perfect_view, perfect_views

from headpose_ros.fusion.fuser import Fuser
from headpose_ros.fusion.rules import Opinions, Witness, confusion_sum
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.camera import Camera
from headpose_ros.observations import HeadPosition
from headpose_ros.settings import Settings
from headpose_ros.stages.room import RoomStage

CAMERAS = corner_cameras()
HERE, THERE = np.array([0.5, 1.0, 1.6]), np.array([-1.0, -0.5, 1.2])
VOIT = Settings(rule="confusion_sum")


def test_eq_3_adds_posteriors_and_leaves_rear_views_out():
    front, side, rear = (perfect_view(CAMERAS[0], HERE, y, faces_only=True) for y in (-2, -1, 1))
    opinions = Opinions([list(map(Witness, [front, front, side, rear])), [Witness(rear)]])
    total, of_rear = confusion_sum(opinions, opinions.weights)
    expected = (2 * circular.bump(-2.0, 0.3) + circular.bump(-1.0, 0.3)) / 3
    assert total == pytest.approx(expected, abs=5e-4)
    assert not of_rear.any()


@given(floats(-np.pi, np.pi), floats(-np.pi, np.pi))
def test_turn_the_room_and_the_pose_turns_with_it(yaw, turn):
    place = 1.2 * angles.direction(1 + turn) + [0, 0, 1.6]
    ((head,),) = fuse(
        lambda *_: [(place, yaw + turn)], 1, VOIT, corner_cameras(turn), faces_only=True
    )
    assert head.position == pytest.approx(place, abs=1e-6)
    assert angles.distance(head.yaw, yaw + turn) < np.radians(1)


@pytest.mark.parametrize(("seen_by", "wait"), [("abcd", 0), ("abc", 1), ("ab", 7), ("a", None)])
def test_birth_waits_for_evidence(seen_by, wait):
    results = fuse(lambda _, camera: [(HERE, 0)] if camera in seen_by else [], 20)
    assert next((frame for frame, heads in enumerate(results) if heads), None) == wait


def test_one_camera_alone_takes_depth_from_size_and_usual_heights():
    (head,) = fuse(lambda *_: [(HERE, 0)], 10, VOIT, CAMERAS[:1])[-1]
    seen, true = (place - CAMERAS[0].position for place in (head.position, HERE))
    assert seen / np.linalg.norm(seen) == pytest.approx(true / np.linalg.norm(true), abs=1e-4)
    assert np.linalg.norm(seen) == pytest.approx(np.linalg.norm(true), rel=0.02)


def test_a_person_left_with_one_view_stays_with_a_wider_uncertainty():
    results = fuse(lambda frame, camera: [(HERE, 0)] if frame < 5 or camera == "a" else [], 60)
    (early,), (late,) = results[4], results[-1]
    assert (late.person, late.cameras) == (early.person, ("a",))
    assert late.position_covariance.trace() > 10 * early.position_covariance.trace()


def test_without_a_facial_view_the_pose_coasts_and_widens():
    towards, away = (
        angles.azimuth(CAMERAS[0].position - HERE),
        angles.azimuth(HERE - CAMERAS[0].position),
    )
    results = fuse(
        lambda n, _: [(HERE, towards if n < 10 else away)], 25, VOIT, CAMERAS[:1], faces_only=True
    )
    coasting = [heads[0] for heads in results[9:]]
    assert all(angles.distance(head.yaw, towards) < 0.02 for head in coasting)
    assert (np.diff([head.yaw_std for head in coasting]) > 0).all()


def test_people_who_pass_each_other_keep_their_numbers():
    def walkers(frame, _):
        x = frame / 15 - 1.5
        return [([x, 0.2, 1.7], 0), ([-x, -0.2, 1.7], np.pi)][:: 1 if frame % 2 else -1]

    results = fuse(walkers, 45)
    assert all(len(heads) == 2 for heads in results)
    assert len({(head.person, head.position[1] > 0) for heads in results for head in heads}) == 2


def test_a_short_absence_keeps_the_number_and_a_long_one_does_not():
    present = [*range(5), *range(15, 20), *range(60, 65)]
    results = fuse(lambda frame, _: [(HERE, 0)] if frame in present else [], 65)
    assert [results[frame][0].person for frame in (4, 19, 64)] == [0, 0, 1]
    assert results[40] == ()


@pytest.mark.parametrize("beside_m", [0.3, 1.5])
def test_a_head_that_one_camera_sees_behind_someone_is_a_person_of_its_own(beside_m):
    narrow = [Camera.looking_at(c.name, c.position, HERE, (32, 24), 400) for c in CAMERAS[1::2]]
    eye = CAMERAS[0].position
    far = eye + 1.8 * (HERE + np.array([beside_m, -beside_m / 2, 0.3]) - eye)
    seen = {"a": [(HERE, 0), (far, 0)]}
    results = fuse(lambda _, camera: seen.get(camera, [(HERE, 0)]), 10, VOIT, CAMERAS[:1] + narrow)
    assert len(results[-1]) == 2


def test_a_crowd_is_sorted_out_at_once():
    crowd = [
        ([x, y, 1.5 + 0.05 * x], 0)
        for x in np.linspace(-1.5, 1.5, 4)
        for y in np.linspace(-2, 2, 5)
    ]
    (heads,) = fuse(lambda *_: crowd, 1)
    gaps = cdist([head.position for head in heads], [place for place, _ in crowd])
    assert len(heads) == 20
    assert gaps.min(axis=0).max() < 0.01


def test_given_ids_and_positions_come_out_unchanged():
    views = perfect_views(CAMERAS[0], 0, [(HERE, 0)])
    (view,) = views.heads
    view = replace(view, sighting=replace(view.sighting, given=HeadPosition(41, THERE)))
    fuser = Fuser(VOIT)
    stage = RoomStage(fuser)
    stage.add(replace(views, heads=(view,)))
    (head,) = stage.flush()[0].heads
    assert (head.person, head.position.tolist()) == (41, THERE.tolist())


def test_the_face_camera_has_the_most_frontal_view_that_nobody_blocks():
    corner = np.array([2.5, 3.5])  # where camera "c" hangs
    yaw, alone = np.arctan2(corner[1], corner[0]) - 0.6, [0, 0, 1.6]
    assert fuse(lambda *_: [(alone, yaw)], 5)[-1][0].cameras == ("c", "b", "d", "a")
    assert fuse(lambda *_: [(alone, yaw + np.pi)], 5)[-1][0].face_camera == "a"
    heads = fuse(lambda *_: [(alone, yaw), ([*corner / 6, 1.8], 0)], 5)[-1]
    assert min(heads, key=lambda head: head.position[0]).face_camera == "b"
