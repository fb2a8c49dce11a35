import numpy as np
import pytest

from headpose_ros.estimation.interface import loose_crop, patch
from headpose_ros.estimation.mlp import MlpEstimator, input_pattern
from headpose_ros.extraction.ellipse import CENTRED
from headpose_ros.models import Models
from headpose_ros.observations import Ellipse


def split_crop(dark, bright):
    crop = np.full((64, 64, 3), dark, np.uint8)
    crop[:, 32:] = bright
    return crop


def test_the_pattern_is_intensity_then_edges_across_and_down():
    intensity, across, down = input_pattern(split_crop(40, 200), CENTRED).reshape(3, 20, 15)
    assert intensity[:, 0] == pytest.approx(-1)
    assert intensity[:, -1] == pytest.approx(1, abs=0.01)
    assert across[0].argmax() == 7
    assert np.ptp(down) == 0


def test_the_pattern_does_not_depend_on_exposure():
    bright, dim = (input_pattern(split_crop(*levels), CENTRED) for levels in [(40, 200), (10, 50)])
    assert bright == pytest.approx(dim)


def test_a_patch_is_centred_on_its_ellipse():
    ramp = np.tile(np.arange(64, dtype=np.uint8) * 4, (64, 1))
    assert patch(ramp, Ellipse(20, 30, 10, 10), (5, 5))[2].tolist() == [48, 64, 80, 96, 112]


def test_a_mirrored_head_gets_the_opposite_pan():
    image = (
        np.random.default_rng(0).integers(0, 255, (4, 4, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    )
    one, other = MlpEstimator(Models()).read([loose_crop(image), loose_crop(image[:, ::-1].copy())])
    assert one.pan == pytest.approx(-other.pan, abs=0.02)
