import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DEMO, FRAME_NS, head_at

from benchmarks.attention import exact_poses, nearest, tally, tracked
from headpose_ros import AttentionTracker, HeadPoses
from headpose_ros.geometry import angles
from headpose_ros.observations import SECOND
from headpose_ros.results.tables import read_rows
from headpose_ros.room.targets import Target

EYES = np.array([0, 0, 1.5])


def things(turn_deg=0.0, **bearings_deg):
    return [
        Target(name, (EYES + 3 * angles.direction(np.radians(bearing + turn_deg)))[None])
        for name, bearing in bearings_deg.items()
    ]


def watch(targets, yaws_deg, frames=None, instants=20):
    """What the tracker says at the end of each look."""
    tracker, ends = AttentionTracker(targets), []
    for index, yaw_deg in enumerate(np.repeat(yaws_deg, instants)):
        poses = HeadPoses(index * FRAME_NS, (head_at(0, EYES, yaw_deg),))
        ends.append(tracker.add(poses, frames).heads[0])
    return ends[instants - 1 :: instants]


@given(st.integers(0, 71), st.floats(-60, 60))
def test_probabilities_sum_to_one_and_turn_with_the_room(steps, yaw_deg):
    ours, turned = (
        watch(things(turn, a=-50, b=40), [round(yaw_deg) + turn], instants=3)[0].probabilities
        for turn in (0, 5 * steps)
    )
    assert sum(ours.values()) == pytest.approx(1)
    assert turned == pytest.approx(ours, abs=0.03)


@pytest.mark.parametrize("share", [0.5, 1.0])
def test_it_learns_how_far_a_head_turns(share):
    """At 40°, one head looks at the near target and the other at the far one."""
    bearings = {"far_left": 80, "left": 40, "ahead": 0, "right": -40, "far_right": -80}
    looks = watch(things(**bearings), share * np.tile(list(bearings.values()), 3))
    assert [look.target for look in looks[-5:]] == list(bearings)


def test_turning_away_from_the_only_target_is_elsewhere():
    looks = watch(things(screen=0), [0, 60, 180, 0])
    assert [look.target for look in looks] == ["screen", "elsewhere", "elsewhere", "screen"]


def test_a_frame_is_a_target_only_once_it_is_known():
    robot = [Target("robot", frame="robot_head")]
    assert watch(robot, [90])[0].probabilities == {"elsewhere": 1}
    assert watch(robot, [90], {"robot_head": (0, 2, 1.5)})[0].target == "robot"


def test_episodes_end_when_time_jumps():
    tracker, heads = AttentionTracker(things(screen=0)), (head_at(0, EYES, 0),)
    for index in range(10):
        tracker.add(HeadPoses(100 * SECOND + index * FRAME_NS, heads))
    (ended,) = tracker.add(HeadPoses(SECOND, heads)).events
    assert (ended.target, ended.end_ns) == ("screen", 100 * SECOND + 9 * FRAME_NS)


def test_in_the_meeting_it_beats_the_nearest_angle():
    truth = read_rows(DEMO / "reference.csv")
    poses = exact_poses(truth)
    ours, theirs = (
        tally(poses, choose(poses), truth).right_at_once for choose in (tracked, nearest)
    )
    assert ours > 1.2 * theirs
