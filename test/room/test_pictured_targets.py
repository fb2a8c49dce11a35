"""Targets that are given in pixels, and those of a lone camera that finds its level."""

from dataclasses import replace

import numpy as np
import pytest
from support import FRAME_NS, corner_cameras, head_at

from headpose_ros import AttentionTracker, HeadPoses, InputError, Room
from headpose_ros.geometry.camera import Placement
from headpose_ros.observations import Correction
from headpose_ros.room.feeds import Feed
from headpose_ros.room.space import Space
from headpose_ros.room.target_entries import entries_of

CAMERAS = corner_cameras()
ROOM, (A, B, *_) = Room.of(CAMERAS), CAMERAS
SCREEN = np.array([[-0.5, 3, 1], [0.7, 3, 1], [0.7, 3, 1.8], [-0.5, 3, 1.8]])
LONE = Room({"eye": Feed("eye", "eye").uncalibrated().with_size((640, 480))})
DOWN = Placement.looking_at(np.zeros(3), np.array([1, 0, -0.5])).rotation


def placed(room, **entry):
    return room.with_targets({"thing": entry}).placed_targets[0]


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 3, 0, 1], [3, 2, 1, 0]])
def test_two_cameras_fix_a_polygon_in_whatever_order_it_is_marked(order):
    pixels = {"A": A.project(SCREEN).tolist(), "b": B.project(SCREEN[order]).tolist()}
    assert placed(ROOM, pixels=pixels).corners == pytest.approx(SCREEN, abs=1e-3)


def test_a_point_in_a_second_camera_gives_the_distance_and_a_wrong_one_is_refused():
    outline, middle = A.project(SCREEN).tolist(), B.project(SCREEN.mean(axis=0))[0]
    target = placed(ROOM, pixels={"a": outline, "b": middle.tolist()})
    assert target.corners.mean(axis=0) == pytest.approx(SCREEN.mean(axis=0), abs=0.1)
    with pytest.raises(InputError, match="not of one thing"):
        placed(ROOM, pixels={"a": outline, "b": (middle + np.array([0, 200])).tolist()})


def test_with_one_camera_every_possible_place_is_on_the_pixels_and_over_the_floor():
    pixels = [[300, 300], [400, 300], [380, 420]]
    target = placed(ROOM, pixels={"a": pixels})
    for corners in target.possible_places():
        assert A.project(corners) == pytest.approx(np.array(pixels), abs=1e-3)
    assert min(corners[:, 2].min() for corners in target.possible_places()) == pytest.approx(0)
    (corners,) = placed(ROOM, pixels={"a": [[320, 240]]}, distance_m=2).possible_places()
    assert np.linalg.norm(corners - A.position) == pytest.approx(2)


def test_it_hides_nobody_and_is_stored_as_it_was_given():
    target = placed(ROOM, pixels={"a": [[0, 0], [639, 479]]})
    far = Space(None, [target]).clear_shares([A.viewpoint], SCREEN, np.tile(np.eye(3), (4, 1, 1)))
    assert far.min() == 1
    assert entries_of([target])["thing"]["pixels"]["a"][2] == [639, 479]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"pixels": {"z": [[1, 1]]}}, 'no camera "z"'),
        ({"pixels": {"a": [[900, 900]]}}, "outside the images"),
        ({"pixels": {"a": [[0.1, 0.1], [0.5, 0.5]]}}, "no area"),
        ({"point": [0, 0, 0], "distance_m": 2}, "goes with the pixels"),
    ],
)
def test_faults_are_named(entry, cause):
    with pytest.raises(InputError, match=cause):
        placed(ROOM, **entry)


@pytest.mark.parametrize("entry", [{"point": [3, 0.5, -0.4]}, {"pixels": {"eye": [[200, 300]]}}])
def test_a_target_stays_on_its_pixels_however_the_camera_is_levelled(entry):
    room, level = LONE.with_targets({"thing": entry}), LONE.cameras["eye"]
    pixels = level.project(room.placed_targets[0].corners)
    hung = replace(room.feeds["eye"], placement=Placement.at(np.array([0, 0, 2.5]), DOWN))
    (offline,) = room.levelled(DOWN, 2.5).with_feeds([hung]).placed_targets
    assert hung.camera.project(offline.corners) == pytest.approx(pixels)

    tracker, real = AttentionTracker(room.placed_targets), replace(level.viewpoint, rotation=DOWN)
    tracker.add(HeadPoses(0, (), Correction(viewpoint=real, height_m=2.5)))
    assert tracker.targets[0].corners + np.array([0, 0, 2.5]) == pytest.approx(offline.corners)


def looks(targets, head):
    tracker = AttentionTracker(targets)
    return [tracker.add(HeadPoses(n * FRAME_NS, (head,))) for n in range(15)][-1].heads[0].target


def test_targets_can_be_made_in_python_and_an_unknown_direction_is_no_look():
    targets, head = {"screen": {"point": [0, 0, 1.5]}}, head_at(0, [2, 0, 1.5], 180)
    assert looks(targets, head) == "screen"
    assert looks(targets, replace(head, yaw_std=np.radians(48))) == "elsewhere"
    with pytest.raises(InputError, match="with_targets"):
        AttentionTracker({"shelf": {"pixels": {"a": [[1, 1]]}}})
