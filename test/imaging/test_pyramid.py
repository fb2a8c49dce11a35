import numpy as np
from hypothesis import given
from hypothesis.strategies import floats

from headpose_ros.imaging.pyramid import MAX_STEP, Pyramid, Window

IMAGE = np.random.default_rng(0).integers(0, 256, (203, 317, 3), np.uint8)


@given(floats(-100, 400), floats(-100, 300), floats(1.6, 40), floats(-np.pi, np.pi))
def test_a_window_is_as_if_cut_from_the_whole_level(x, y, step, turn):
    axes = step * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    window, pyramid = Window(np.array([x, y]), axes, 16), Pyramid(IMAGE)
    level = int(np.ceil(np.log2(window.step / MAX_STEP)))
    whole = window.cut(pyramid.level(level), 0.5**level)
    assert np.abs(pyramid.cut(window).astype(int) - whole).max() <= 4
