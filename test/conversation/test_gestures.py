from dataclasses import replace

import numpy as np
import pytest
from support import fuse, head_at

from headpose_ros import GestureTracker, HeadPoses
from headpose_ros.geometry import angles

SEEDS = pytest.mark.parametrize("seed", range(5))


def gestures_of(yaw_deg, tilt_deg, seed=0, noise_deg=0.7, fps=15, seconds=6):
    rng, tracker, found = np.random.default_rng(seed), GestureTracker(), []
    for time_s in np.arange(0, seconds, 1 / fps):
        yaw, tilt = np.radians(rng.normal([yaw_deg(time_s), tilt_deg(time_s)], noise_deg))
        head = replace(head_at(7, [0, 0, 1.5], 0), seen_yaw=angles.wrap(yaw), seen_tilt=tilt)
        found += tracker.add(HeadPoses(round(time_s * 1e9), (head,)))
    return found + tracker.flush()


def wave(time_s):
    return 8 * np.sin(4 * np.pi * time_s) * (2 < time_s < 3)


@SEEDS
@pytest.mark.parametrize("fps", [10, 30])
def test_a_nod_and_a_shake_are_each_one_event_also_across_180_degrees(seed, fps):
    (nod,) = gestures_of(lambda _: 20, wave, seed, fps=fps)
    (shake,) = gestures_of(lambda time_s: 180 + wave(time_s), lambda _: -10, seed, fps=fps)
    assert (nod.kind, shake.kind, nod.people) == ("nod", "shake", (7,))
    assert nod.span_s == pytest.approx((2, 3), abs=0.45)


@SEEDS
def test_turns_glances_circles_and_noise_are_none(seed):
    def turn(time_s):
        return 40 * np.tanh(6 * (time_s - 3))

    def glance(time_s):
        return 30 * np.exp(-((4 * (time_s - 3)) ** 2))

    assert gestures_of(turn, np.zeros_like, seed) == []
    assert gestures_of(np.zeros_like, turn, seed) == []
    assert gestures_of(glance, np.zeros_like, seed) == []
    assert gestures_of(wave, wave, seed) == []
    assert len(gestures_of(np.zeros_like, np.zeros_like, seed, noise_deg=3, seconds=60)) <= 1


def test_fusion_passes_on_the_swing_that_its_filter_damps():
    instants = fuse(lambda frame, _: [([0, 0, 1.6], np.radians(wave(frame / 15)))], 60)
    seen, smoothed = np.transpose([(head.seen_yaw, head.yaw) for (head,) in instants])
    assert np.ptp(smoothed) < np.ptp(seen) == pytest.approx(np.radians(16), abs=0.03)
