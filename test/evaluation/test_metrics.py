from dataclasses import replace

import motmetrics
import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

from headpose_ros.evaluation.matching import compare
from headpose_ros.evaluation.metrics import margin, score
from headpose_ros.results.rows import PoseRow


def row(time_s, person="0", x=0.0, yaw_deg=0.0):
    return PoseRow(time_s, person, np.array([x, 0, 1.7]), np.radians(yaw_deg))


def test_a_case_worked_out_by_hand():
    reference = [row(0, yaw_deg=175), row(1), row(2, yaw_deg=np.nan), row(3), row(4)]
    poses = [
        row(0, "5", x=0.1, yaw_deg=-175),  # 10° off, across the back
        row(0, "6", x=0.2),  # a second head on the same person is false
        row(1.4, "5", yaw_deg=30),
        row(2, "7", x=0.2, yaw_deg=90),  # another number, and no yaw to compare with
        row(3, "7", x=0.3),  # too far; and nothing at all at 4 s
    ]
    result = score(compare(poses, reference, frame_rate=1))
    assert (result.found, result.false) == pytest.approx((3 / 5, 2 / 5))
    assert (result.yaw_error_deg, result.position_error_m) == pytest.approx((20, 0.1))
    assert result.identity_switches == 1


@pytest.mark.parametrize("seed", range(8))
def test_idf1_is_that_of_motmetrics(seed):
    rng, judge = np.random.default_rng(seed), motmetrics.MOTAccumulator(auto_id=True)
    reference, poses, numbers = [], [], np.arange(6)
    for time_s in range(60):
        places = np.linspace(0, 1, 5) + rng.normal(0, 0.15, 5)
        if rng.random() < 0.1:
            numbers = np.append(rng.permutation(numbers)[1:], numbers.max() + 1)
        found = rng.permutation(6)[: rng.integers(3, 7)]
        reported = (np.append(places, rng.random()) + rng.normal(0, 0.1, 6))[found]
        reference += [row(time_s, str(person), x) for person, x in enumerate(places)]
        poses += [row(time_s, str(n), x) for n, x in zip(numbers[found], reported, strict=True)]
        gaps = cdist(places[:, None], reported[:, None])
        judge.update(range(5), numbers[found], np.where(gaps <= 0.25, gaps, np.nan))
    expected = motmetrics.metrics.create().compute(judge, metrics=["idf1"])["idf1"].item()
    assert 0.2 < expected < 0.9
    assert score(compare(poses, reference, frame_rate=1)).idf1 == pytest.approx(expected)


def test_a_fast_reference_is_interpolated_but_not_across_its_gap():
    reference = [row(t, yaw_deg=100 * t) for t in np.arange(0, 1.01, 0.01) if not 0.4 < t < 0.6]
    poses = [row(t, yaw_deg=100 * t) for t in np.arange(0.005, 0.8, 0.1)]
    result = score(compare(poses, reference, frame_rate=10))
    assert result.yaw_error_deg == pytest.approx(0, abs=1e-6)
    assert (result.reference_heads, result.output_heads) == (8, 6)  # 0.805 and 0.905 were missed


def test_finding_nobody_has_no_error_to_show():
    result = score(compare([], [row(0), row(1)]))
    assert (result.found, result.yaw_error_deg) == (0, None)


def test_in_an_empty_room_every_head_is_false():
    assert score(compare([row(0)], [])).false == 1


def test_median_bias_classes_and_calibration_by_hand():
    reference = [row(time_s, yaw_deg=170) for time_s in range(4)]
    poses = [
        replace(row(time_s, yaw_deg=yaw_deg), yaw_std=np.radians(10))
        for time_s, yaw_deg in enumerate([175, 180, -175, -150])
    ]
    result = score(compare(poses, reference, frame_rate=1))
    assert (result.yaw_median_error_deg, result.yaw_bias_deg) == pytest.approx(
        (12.5, 17.4), abs=0.1
    )
    assert result.eight_class_accuracy == 0.75  # the class of 180° ends at −157.5°
    assert (result.in_50_percent_interval, result.in_90_percent_interval) == (0.25, 0.75)
    assert result.error_over_std == pytest.approx(np.sqrt(1950 / 400))
    assert result.yaw_error_margin_deg is None  # too short to tell


def test_a_partial_reference_calls_nobody_false():
    comparison = compare([row(0), row(0, "1", x=2)], [row(0)], frame_rate=1)
    assert (score(comparison).false, score(comparison, partial_reference=True).false) == (0.5, None)


def test_a_dropout_excuses_only_the_head_that_is_where_the_person_went():
    times = np.arange(0, 1.01, 0.01)
    reference = [row(t, p, x=int(p)) for t in times for p in "01" if p == "0" or not 0.4 < t < 0.6]
    poses = [row(0.5, p, x=int(p)) for p in "015"]
    assert score(compare(poses, reference, frame_rate=10)).false == 0.5


def test_intervals_hold_the_true_mean_although_frames_err_alike():
    rng, times_s = np.random.default_rng(0), np.arange(1800) / 15
    series = lfilter([1], [1, -0.95], rng.normal(size=(300, len(times_s))))
    held = [abs(values.mean()) < margin(times_s, values) for values in series]
    naive = np.abs(series.mean(axis=1)) < 1.96 * series.std(axis=1) / np.sqrt(len(times_s))
    assert naive.mean() < 0.4
    assert 0.9 < np.mean(held) < 0.99


def test_people_with_stamps_of_their_own_are_one_instant():
    reference = [row(t + int(p) / 999, p, x=int(p)) for t in range(3) for p in "01"]
    poses = [row(t, p, x=int(p)) for t in range(3) for p in "01"]
    result = score(compare(poses, reference, frame_rate=1))
    assert (result.found, result.false) == (1, 0)
