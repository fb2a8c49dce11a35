from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis.strategies import floats
from support import FRAME_NS, corner_cameras, perfect_view

from headpose_ros.fusion.directions import Directions
from headpose_ros.fusion.rules import Opinions, Witness
from headpose_ros.fusion.scores import Scores
from headpose_ros.geometry import angles, circular
from headpose_ros.settings import Settings

CAMERAS = corner_cameras()
HERE = np.array([0.5, 1.0, 1.6])


def stds(seen_by, frames=60):
    directions = Directions(Settings())
    return [directions.update(n * FRAME_NS, {0: seen_by})[0].std for n in range(frames)]


def witnesses(yaws):
    return [
        Witness(perfect_view(c, HERE, y), 0, c.name) for c, y in zip(CAMERAS, yaws, strict=False)
    ]


def test_a_repeated_still_that_could_face_either_way_stays_in_doubt():
    view = perfect_view(CAMERAS[0], HERE, 0)
    either = 0.6 * circular.bump(0.0, 0.1) + 0.4 * circular.bump(np.pi, 0.1)
    view = replace(view, estimates=(replace(view.estimates[0], likelihood=either),))
    first, *_, last = stds([Witness(view)])
    assert last == pytest.approx(first)
    assert last > np.radians(50)


def test_more_views_lessen_the_doubt_and_disagreement_adds_to_it():
    one, four, split = (stds(witnesses(y))[-1] for y in ([1], [1] * 4, [0.5, 1.5, 0.6, 1.4]))
    assert four < 0.6 * one
    assert split > 1.5 * four


@given(floats(-np.pi, np.pi), floats(0.07, 1.5))
def test_a_power_of_a_distribution_has_the_wanted_spread_and_the_same_peak(centre, wanted):
    bell = circular.normalise(np.exp(8 * np.cos(circular.ANGLES - centre)))
    (result,) = circular.with_spread(bell[None], np.array([centre]), np.array([wanted]))
    assert angles.distance(circular.mode(result), centre) < 0.01
    assert circular.spread(result, centre) == pytest.approx(wanted, rel=0.12)


def test_an_estimator_that_misleads_in_one_camera_counts_for_less_only_there():
    def with_second(camera, yaw):
        view = perfect_view(camera, HERE, yaw)
        (second,) = perfect_view(camera, HERE, yaw + 2.5 * (camera.name == "b")).estimates
        return replace(view, estimates=(*view.estimates, replace(second, estimator="ferns")))

    records = Scores()
    for yaw in np.linspace(0, 6, 40):
        opinions = Opinions([[Witness(with_second(c, yaw), 0, c.name) for c in CAMERAS]])
        records.learn(opinions)
    *others, ferns_in_b = records.shares(opinions)[:4]
    assert ferns_in_b < 0.1
    assert others == pytest.approx([1, 1, 1])
