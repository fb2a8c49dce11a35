import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import FRAME_NS, head_at

from headpose_ros import AttentionTracker, HeadPoses
from headpose_ros.geometry import angles
from headpose_ros.observations import SECOND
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


@given(st.floats(-50, 50), st.floats(-180, 180))
def test_a_target_is_judged_whatever_else_is_declared(yaw_deg, other_deg):
    assume(abs(other_deg) > 60)
    alone, among = (
        watch(targets, [0, yaw_deg], instants=4)[-1].probabilities["a"]
        for targets in (things(a=0), things(a=0, b=other_deg))
    )
    assert among == pytest.approx(alone)


def test_someone_who_never_turns_does_not_look_at_the_only_target():
    (look,) = watch(things(robot=35), [0], instants=300)
    assert (look.target, look.probabilities["robot"] < 0.1) == ("elsewhere", True)


def test_the_eyes_go_further_than_a_head_that_has_turned():
    beyond, behind = (watch(things(a=60), [start, 45])[-1].probabilities["a"] for start in (0, 90))
    assert beyond > behind + 0.1


def test_a_large_screen_holds_the_gaze_all_over_and_not_from_its_side():
    screen = Target("screen", np.array([[2, -2, 0.8], [2, 2, 0.8], [2, 2, 2.2], [2, -2, 2.2]]))
    assert [watch([screen], [yaw])[0].target for yaw in (0, 38, 75, 180)] == 2 * ["screen"] + 2 * [
        "elsewhere"
    ]


def test_the_least_confidence_is_a_setting():
    strict, heads = AttentionTracker(things(a=0), 0.9), (head_at(0, EYES, 0),)
    assert not any(strict.add(HeadPoses(n * FRAME_NS, heads)).events for n in range(20))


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
