from dataclasses import replace

import numpy as np
import pytest
from support import FRAME_NS, head_at

from headpose_ros import AttentionTracker, HeadPoses


def chances(*heads):
    return AttentionTracker().add(HeadPoses(0, heads)).heads[0].probabilities


def seen_from_the_origin(head):
    along = 0.16 * head.position * [1, 1, 0]
    return replace(head, position_covariance=np.outer(along, along))


def test_a_wrong_depth_of_one_camera_hides_no_look_but_a_known_one_does():
    pair = head_at(0, [3, -0.35, 0], 90), head_at(1, [3.9, 0.35, 0], -90)
    assert chances(*map(seen_from_the_origin, pair))["person_1"] > 0.25 > chances(*pair)["person_1"]


def test_a_bowed_head_looks_at_the_table():
    looker, other = head_at(0, [0, 0, 1.2], 0), head_at(1, [1.2, 0, 1.2], 180)
    assert chances(looker, other)["person_1"] > 0.5
    assert chances(replace(looker, tilt=np.radians(-55)), other)["person_1"] < 0.25


def test_between_two_faces_the_one_that_others_watch_is_likelier():
    looker, left, right = (
        head_at(n, [1.5 * (n > 0), y, 1.2], yaw)
        for n, (y, yaw) in enumerate([(0, 0), (0.4, 0), (-0.4, 0)])
    )
    listener = head_at(3, [1.5, 1.6, 1.2], -90)
    said = chances(looker, left, right, listener)
    assert said["person_1"] > 1.1 * said["person_2"]
    assert sum(said.values()) == pytest.approx(1)


@pytest.mark.parametrize("yaw_deg", range(30, 50, 3))
def test_noise_at_the_threshold_makes_one_episode_at_most(yaw_deg):
    rng, tracker, events = np.random.default_rng(yaw_deg), AttentionTracker(), []
    for n in range(300):
        heads = head_at(0, [0, 0, 1.2], rng.normal(yaw_deg, 0.7)), head_at(1, [1.2, 0, 1.2], 0)
        events += tracker.add(HeadPoses(n * FRAME_NS, heads)).events
    assert sum(event.end_ns is None for event in events) <= 1
