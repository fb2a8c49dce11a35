import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import floats
from support import FRAME_NS, head_at

from headpose_ros import GroupTracker, HeadPoses


def ring(people, centre, radius=0.7, turn=0.0, outwards=False):
    bearings = turn + np.linspace(0, 2 * np.pi, len(people), endpoint=False)
    return [
        head_at(
            person,
            [centre[0] + radius * np.cos(at), centre[1] + radius * np.sin(at), 1.6],
            np.degrees(at) + 180 * (not outwards),
        )
        for person, at in zip(people, bearings, strict=True)
    ]


def groups_of(script, seconds):
    tracker = GroupTracker()
    instants = (HeadPoses(n * FRAME_NS, tuple(script(n / 15))) for n in range(round(15 * seconds)))
    events = [event for poses in instants for event in tracker.add(poses).events]
    return [event for event in events + tracker.flush() if event.end_ns]


@given(floats(-np.pi, np.pi))
def test_those_who_face_one_space_are_a_group_however_the_room_is_turned(turn):
    far = 3 * np.array([np.cos(turn), np.sin(turn)])
    heads = ring([0, 4, 2], (0, 0), turn=turn) + ring([1, 3], far, turn=turn) + ring([5], -far)
    assert {group.people for group in groups_of(lambda _: heads, 2)} == {(0, 2, 4), (1, 3)}


def test_backs_make_no_group():
    assert groups_of(lambda _: ring([0, 1], (0, 0), 0.4, outwards=True), 3) == []


def test_neither_a_glance_nor_a_passer_by_changes_a_group():
    def script(time_s):
        pair = ring([0, 1], (0, 0), outwards=3 < time_s < 4)
        return [*pair, head_at(2, [1.5 * (time_s - 7), 1, 1.6], 0)]

    (group,) = groups_of(script, 12)
    assert (group.people, group.span_s) == ((0, 1), pytest.approx((0, 12), abs=0.1))


def test_who_joins_ends_one_span_and_begins_another():
    trio = ring([0, 1, 2], (0, 0))
    first, second = groups_of(lambda time_s: trio[: 2 + (time_s >= 4)], 8)
    assert (first.people, second.people, first.end_ns) == ((0, 1), (0, 1, 2), second.start_ns)
    assert second.span_s[0] == pytest.approx(4, abs=0.1)
