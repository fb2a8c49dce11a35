"""Motion capture that is faulty, or written in another convention, against honest estimates."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from headpose_ros.errors import InputError
from headpose_ros.mocap.bodies import Body
from headpose_ros.mocap.reference import Reference
from headpose_ros.mocap.registration import FixedParts, Mounting, Transform
from headpose_ros.results.stored import Results

FIT_S = 6
EXACT = FixedParts(
    0.0,
    Transform(Rotation.identity(), np.zeros(3)),
    dict.fromkeys("0123", Mounting(np.array([1.0, 0, 0]), np.zeros(3))),
)
MISWRITTEN = {
    "have w first": lambda samples: samples[:, [0, 1, 2, 3, 7, 4, 5, 6]],
    "have w last": lambda samples: samples[:, [0, 1, 2, 3, 5, 6, 7, 4]],
    "are inverse": lambda samples: samples * [1, 1, 1, 1, 1, 1, 1, -1],
    "is left-handed": lambda samples: samples * [1, -1, 1, 1, 1, -1, -1, 1],
}


def bodies_of(truth, change=np.asarray):
    turns = Rotation.from_euler("ZY", [[row.yaw, -row.tilt] for row in truth]).as_quat()
    samples = np.column_stack([[[row.time_s, *row.position] for row in truth], turns])
    people = np.array([row.person for row in truth])
    return {person: Body.of(change(samples[people == person])) for person in "0123"}


def estimates(truth, yaw_std_deg):
    """Without tilt, and with errors that last for a second or two, as a real estimator's do."""
    white = np.random.default_rng(0).normal(size=(len(truth) // 4, 4, 4))
    noise = lfilter([0.31], [1, -0.95], white, axis=0).reshape(-1, 4)
    rows = [
        replace(
            row,
            position=row.position + 0.01 * error[:3],
            yaw=row.yaw + np.radians(yaw_std_deg) * error[3],
            tilt=np.nan,
        )
        for row, error in zip(truth, noise, strict=True)
    ]
    return Results("run", rows, frame_rate=15)


@pytest.mark.parametrize("cause", MISWRITTEN)
def test_another_convention_is_named(truth, cause):
    with pytest.raises(InputError, match=rf"{cause}.*the residual is 0\.0"):
        Reference.of(bodies_of(truth, MISWRITTEN[cause]), estimates(truth, 8), FixedParts(), FIT_S)


def test_another_convention_is_named_although_everything_is_given(truth):
    with pytest.raises(InputError, match="have w first"):
        Reference.of(
            bodies_of(truth, MISWRITTEN["have w first"]), estimates(truth, 8), EXACT, FIT_S
        )


def test_a_noisy_estimator_is_no_fault_of_the_motion_capture(truth):
    made = Reference.of(bodies_of(truth), estimates(truth, 25), FixedParts(), FIT_S)
    assert made.left_out() == []
    assert made.residual.yaw_deg == pytest.approx(0.67 * 25, rel=0.2)


def test_a_stray_stamp_hours_away_changes_nothing(truth):
    def with_stray(samples):
        return np.vstack([samples, [-80_000, *samples[-1, 1:]]])

    made = Reference.of(bodies_of(truth, with_stray), estimates(truth, 2), FixedParts(), FIT_S)
    assert made.registration.clock_offset_s == pytest.approx(0, abs=0.01)
    times_s = [row.time_s for row in made.rows(np.inf)]
    assert (times_s[0], times_s[-1]) == pytest.approx((FIT_S, 15), abs=0.1)


def looking_about(rate):
    """Ten seconds of walking, with turns of up to 380° a second."""
    times_s = np.arange(0, 10, 1 / rate)
    turns = Rotation.from_euler("ZY", np.column_stack([2.2 * np.sin(3 * times_s), 0.03 * times_s]))
    return times_s, np.column_stack([times_s, np.ones((len(times_s), 2))]), turns


@pytest.mark.parametrize("rate", [15, 120])
@pytest.mark.parametrize("flip_deg", [[0, 0, 180], [180, 0, 0], [0, 0, 120]])
@pytest.mark.parametrize(
    "spans_s", [[], [(0, 0.5)], [(9, 10)], [(3, 6)], [(s + 0.3, s + 0.5) for s in range(10)]]
)
def test_flips_are_gaps_and_all_else_is_kept(rate, flip_deg, spans_s):
    times_s, positions, turns = looking_about(rate)
    is_flipped = np.zeros(len(times_s), bool)
    for start_s, end_s in spans_s:
        is_flipped |= (start_s <= times_s) & (times_s < end_s)
    flips = Rotation.from_rotvec(np.where(is_flipped[:, None], flip_deg, 0), degrees=True)
    body = Body.of(np.column_stack([times_s, positions, (turns * flips).as_quat()]))
    assert body.times_s.tolist() == times_s[~is_flipped].tolist()
    assert body.flipped_poses == is_flipped.sum()
    assert not any(body.is_known(np.mean(span_s, keepdims=True)) for span_s in spans_s)


@pytest.mark.parametrize(
    "dropouts_s", [[(3.9, 4)], [(5, 5.1)], [(3.9, 4), (5, 5.1)], [(3.9, 4), (4.4, 4.5), (5, 5.1)]]
)
def test_a_flip_may_begin_or_end_in_a_dropout(dropouts_s):
    times_s, positions, turns = looking_about(120)
    is_flipped = (times_s >= 4) & (times_s < 5)
    flips = Rotation.from_rotvec(np.where(is_flipped[:, None], [0, 0, np.pi], 0))
    is_seen = np.all([(times_s < start) | (times_s >= end) for start, end in dropouts_s], axis=0)
    body = Body.of(np.column_stack([times_s, positions, (turns * flips).as_quat()])[is_seen])
    assert body.times_s.tolist() == times_s[is_seen & ~is_flipped].tolist()


def test_a_head_that_rests_is_no_dropout():
    places = [1 + 0.001 * max(0, step - 50) for step in range(60)]
    body = Body.of(np.array([[n / 10, x, 0, 1, 0, 0, 0, 1] for n, x in enumerate(places)]))
    assert body.is_known(np.array([0.5, 2.5, 5.5])).all()
