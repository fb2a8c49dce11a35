import numpy as np
import pytest
from support import FRAME_NS

from headpose_ros.results.frame_rates import FrameRates


@pytest.mark.parametrize("lost", [0, 0.6])
def test_neither_jitter_nor_lost_frames_change_the_rate(lost):
    rates, rng = FrameRates(), np.random.default_rng(0)
    for frame in np.flatnonzero(rng.random(600) >= lost):
        rates.note("a", int((frame + rng.normal(0, 0.05)) * FRAME_NS))
        rates.note("slow", int(3 * frame * FRAME_NS))
    assert rates.fastest() == pytest.approx(15, rel=0.02)


def test_a_few_images_that_arrive_together_are_no_fast_camera():
    rates = FrameRates()
    for frame in range(100):
        rates.note("a", int((frame + 0.97 * (frame % 4 == 0)) * FRAME_NS))
    assert rates.fastest() == pytest.approx(15)
