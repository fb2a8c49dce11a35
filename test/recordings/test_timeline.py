import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headpose_ros.observations import SECOND
from headpose_ros.recordings.timeline import Timeline

EVEN_S = np.arange(100) / 10


def mended(own_s, arrivals_s=None, continues=False):
    timeline = Timeline(SECOND / 10 if arrivals_s is None else None)
    arrivals = (
        [None] * len(own_s) if arrivals_s is None else [round(s * SECOND) for s in arrivals_s]
    )
    stamps_ns = [
        timeline.stamp_ns(round(s * SECOND), arrival, lambda: continues)
        for s, arrival in zip(own_s, arrivals, strict=True)
    ]
    return np.divide(stamps_ns, SECOND), " ".join(timeline.remarks())


@given(st.lists(st.floats(0.05, 0.9), min_size=1, max_size=60))
def test_uneven_but_sound_stamps_are_unchanged(intervals_s):
    own_s = np.cumsum([0, *intervals_s]) / 2 + np.arange(len(intervals_s) + 1) * 0.05
    assert mended(own_s) == (pytest.approx(own_s), "")


@pytest.mark.parametrize(("step_s", "continues"), [(-3, False), (95_000, False), (20, True)])
def test_a_step_in_a_file_is_joined(step_s, continues):
    stamps_s, said = mended(EVEN_S + step_s * (EVEN_S > 4), continues=continues)
    assert stamps_s == pytest.approx(EVEN_S)
    assert "step 1 times" in said


def test_a_gap_across_which_the_picture_jumps_is_a_pause():
    own_s = EVEN_S + 20 * (EVEN_S > 4)
    assert mended(own_s) == (pytest.approx(own_s), "")


@pytest.mark.parametrize("step_s", [-3, 5, 3600])
def test_a_step_shows_against_the_arrival_and_a_pause_does_not(step_s):
    stepped_s, jitter_s = (
        EVEN_S + step_s * (EVEN_S > 4),
        np.random.default_rng(0).uniform(0, 0.03, 100),
    )
    assert mended(stepped_s, EVEN_S + jitter_s)[0] == pytest.approx(EVEN_S)
    paused_s = EVEN_S + abs(step_s) * (EVEN_S > 4)
    assert mended(paused_s, paused_s + jitter_s) == (pytest.approx(paused_s), "")
    assert mended(EVEN_S, paused_s) == (pytest.approx(EVEN_S), "")  # they were only held up


def test_squeezed_stamps_are_spread_and_what_follows_stays_behind_them():
    own_s = np.concatenate([EVEN_S[:30], 2.9 + np.arange(1, 41) * 1e-5, EVEN_S[30:60]])
    stamps_s, said = mended(own_s)
    assert stamps_s == pytest.approx(EVEN_S, abs=0.001)
    assert said.startswith("40 of its stamps")


def test_whole_seconds_and_a_burst_after_a_stall_do_not_stretch_time():
    assert mended(np.floor(EVEN_S))[0] == pytest.approx(EVEN_S)
    stalled_s = np.where((EVEN_S > 3) & (EVEN_S < 3.8), 3.8 - (3.8 - EVEN_S) / 1000, EVEN_S)
    assert mended(stalled_s)[0][40:] == pytest.approx(EVEN_S[40:], abs=0.001)
