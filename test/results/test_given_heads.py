import numpy as np
import pytest

from headpose_ros.observations import SECOND, HeadPosition
from headpose_ros.results.given_heads import PositionHistory


def history_of(*reports):
    history = PositionHistory()
    for time_s, x in reports:
        history.add(round(time_s * SECOND), [HeadPosition(4, np.array([x, 0, 1.7]))])
    return history


def test_positions_are_interpolated_to_the_stamp():
    (head,) = history_of((1.0, 0), (1.2, 1), (1.4, 5)).at(round(1.25 * SECOND))
    assert (head.person, head.position[0]) == (4, pytest.approx(2))


def test_nobody_is_invented_in_a_gap_or_after_the_end():
    history = history_of((1.0, 0), (9.0, 1))
    assert history.at(5 * SECOND) == history.at(10 * SECOND) == []


def test_a_tracker_that_starts_again_forgets_its_future():
    assert not history_of((8.0, 0), (9.0, 0), (1.0, 0)).has_passed(2 * SECOND)
