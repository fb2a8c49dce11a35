from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import floats
from support import FRAME_NS, corner_cameras, fuse, perfect_view

from headpose_ros.fusion.directions import Direction
from headpose_ros.fusion.hmm import Hmm
from headpose_ros.fusion.occlusion import hidden_shares
from headpose_ros.fusion.rules import Opinions, Witness, mean_leans, product
from headpose_ros.fusion.scene import Scene
from headpose_ros.fusion.smoother import Smoother
from headpose_ros.geometry import angles, circular
from headpose_ros.settings import Settings

CAMERAS = corner_cameras()
HERE = np.array([0.5, 1.0, 1.6])


def witness(camera, yaw, hidden=0.0, **changes):
    view = perfect_view(CAMERAS[camera], HERE, yaw)
    return Witness(replace(view, estimates=(replace(view.estimates[0], **changes),)), hidden)


def product_of(witnesses, temper, floor):
    """Another head in the same batch must not matter."""
    opinions = Opinions([[witness(0, 0.7)], witnesses])
    return product(opinions, opinions.weights, temper, floor)[1]


def test_the_product_of_two_gaussians_is_narrower_and_between_them():
    fused = product_of([witness(0, 3.0), witness(1, -3.0)], temper=1, floor=1e-9)
    assert fused == pytest.approx(circular.bump(np.pi, 0.3 / np.sqrt(2)), abs=1e-3)


@given(floats(-np.pi, np.pi), floats(1, np.pi))
def test_one_view_that_is_sure_and_wrong_is_outvoted(yaw, mistake):
    wrong_pan = witness(3, yaw + mistake).view.estimates[0].pan
    wrong = witness(3, yaw, likelihood=circular.bump(wrong_pan, 0.02))
    fused = product_of([witness(0, yaw), witness(1, yaw), witness(2, yaw), wrong], 0.8, 0.03)
    assert angles.distance(circular.mode(fused), yaw) < 0.03


def test_hidden_views_count_for_little():
    fused = product_of([witness(0, 1.0), witness(1, -2.0, 0.9), witness(2, -2.0, 0.9)], 0.8, 0.03)
    assert angles.distance(circular.mode(fused), 1.0) < 0.03


def test_a_head_or_a_body_hides_only_what_is_behind_it():
    eye, far = np.array([0, 0, 1.2]), [4, 0, 1.2]
    assert hidden_shares(eye, np.array([far, [2, 0, 1.2], [2, 1, 1.2]])).tolist() == [1, 0, 0]
    assert hidden_shares(eye, np.array([far, [2, 0, 1.7]])) == pytest.approx([1, 0], abs=0.3)


@pytest.mark.parametrize("name", ["tilt", "roll"])
def test_tilt_and_roll_are_the_mean_of_those_who_have_one(name):
    index = ["tilt", "roll"].index(name)
    assert mean_leans([witness(0, 0, **{name: 0.2}), witness(1, 0)])[index] == pytest.approx(0.2)
    assert np.isnan(mean_leans([witness(0, 0)])[index])


def test_the_filter_follows_a_quarter_turn_within_three_frames():
    results = fuse(lambda n, _: [(HERE, np.pi / 2 * np.clip((n - 10) / 4.5, 0, 1))], 18, Settings())
    assert angles.distance(results[-1][0].yaw, np.pi / 2) < np.radians(5)


def test_lag_is_the_forward_backward_algorithm():
    hmm, rng = Hmm(k=0.8), np.random.default_rng(0)
    observations = [circular.bump(rng.normal(3, 0.3), 0.5) for _ in range(5)]
    lag, belief = Smoother(hmm), circular.uniform()
    for frame, observation in enumerate(observations):
        belief = hmm.step(belief, 1 / 15, observation)
        lag.add(Scene(frame * FRAME_NS, [], {7: Direction(frame * FRAME_NS, belief, observation)}))
    turns = angles.distance(circular.ANGLES[:, None], circular.ANGLES)
    transitions, expected = np.exp(-(turns**2) / (2 * hmm.k**2 / 15)), np.ones(360)
    for observation in reversed(observations):
        expected = observation * (transitions @ expected)
    assert lag.flush()[0].directions[7].belief == pytest.approx(expected / expected.sum(), abs=1e-6)


def test_lag_gives_every_instant_once_and_errs_less():
    noise = np.random.default_rng(0).normal(0, 0.3, 80)
    filtered, lagged = (
        [heads[0].yaw for heads in fuse(lambda n, _: [(HERE, noise[n])], 80, Settings(smoothing=s))]
        for s in ("filter", "lag")
    )
    assert len(lagged) == 80
    assert np.std(lagged) < 0.9 * np.std(filtered)
