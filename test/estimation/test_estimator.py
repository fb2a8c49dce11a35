"""The shipped models on crops of the demo."""

from copy import deepcopy
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest

from headpose_ros.errors import InputError
from headpose_ros.estimation.estimator import PoseEstimator
from headpose_ros.estimation.interface import loose_crop
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import ray_axes
from headpose_ros.observations import SECOND
from headpose_ros.settings import Settings


def pairs(labelled, **settings):
    """Views with their true pan and pose."""
    estimators = {
        f.crops.viewpoint.camera: PoseEstimator(Settings(**settings)) for f in labelled[:4]
    }
    return [
        (view, pan, truth)
        for frame in labelled
        for view, pan, truth in zip(
            estimators[frame.crops.viewpoint.camera].estimate(frame.crops).heads,
            frame.pans(),
            frame.truths,
            strict=True,
        )
        if truth
    ]


def changed(labelled, change):
    return [
        replace(f, crops=replace(f.crops, heads=tuple(map(change, f.crops.heads))))
        for f in labelled
    ]


def test_equal_copies_of_a_viewpoint_change_nothing(labelled):
    copies = [
        replace(f, crops=replace(f.crops, viewpoint=deepcopy(f.crops.viewpoint)))
        for f in labelled[:40]
    ]
    same, copied = (
        [v.estimates[0].pan for v, _, _ in pairs(some, estimator="ferns")]
        for some in (labelled[:40], copies)
    )
    assert copied == same


@pytest.mark.parametrize(("estimator", "limit_deg"), [("cnn", 15), ("ferns", 65)])
def test_heads_are_read_from_all_sides(labelled, estimator, limit_deg):
    errors = {True: [], False: []}
    for view, pan, _ in pairs(labelled, estimator=estimator):
        (estimate,) = view.estimates
        assert estimate.posterior is not None
        errors[abs(pan) < np.pi / 2].append(angles.distance(estimate.pan, pan))
    assert max(np.degrees(np.mean(of_side)) for of_side in errors.values()) < limit_deg


def test_a_lone_picture_and_its_mirror_image_get_mirrored_answers(labelled):
    crop = labelled[0].crops.heads[0]
    both = [loose_crop(crop.image, 0), loose_crop(crop.image[:, ::-1].copy(), 1)]
    (plain,), (mirrored,) = (view.estimates for view in PoseEstimator(Settings()).views(both))
    assert angles.distance(plain.pan, -mirrored.pan) < np.radians(1)
    assert (plain.tilt, plain.roll) == pytest.approx((mirrored.tilt, -mirrored.roll), abs=0.02)


def test_tilt_is_corrected_for_the_cameras_elevation(labelled):
    errors = [angles.difference(v.estimates[0].tilt, true.tilt) for v, _, true in pairs(labelled)]
    assert abs(np.degrees(np.mean(errors))) < 6


def test_turning_the_picture_of_a_face_rolls_it(labelled):
    def turned(crop):
        clockwise = cv2.getRotationMatrix2D((31.5, 31.5), -25, 1)
        image = cv2.warpAffine(crop.image, clockwise, (64, 64), borderMode=cv2.BORDER_REPLICATE)
        return replace(crop, image=image)

    rolls = [
        [v.estimates[0].roll for v, pan, _ in pairs(frames) if abs(pan) < 0.5]
        for frames in (labelled, changed(labelled, turned))
    ]
    # Clockwise in the picture is to the left of someone who faces the camera.
    assert np.degrees(np.median(np.subtract(*rolls))) == pytest.approx(25, abs=6)


def test_both_papers_estimators_run_side_by_side_without_tilt(labelled):
    view, *_ = pairs(labelled[:4], preset="classic")[0]
    assert [estimate.estimator for estimate in view.estimates] == ["mlp", "ferns"]
    assert np.isnan([estimate.tilt for estimate in view.estimates]).all()


def test_a_wall_is_no_head(labelled):
    wall = np.full((64, 64, 3), 170, np.uint8)
    heads, walls = (
        [view.sighting.probability for view, *_ in pairs(frames)]
        for frames in (labelled[:4], changed(labelled[:4], lambda c: replace(c, image=wall)))
    )
    assert max(walls) < 0.2 < 0.9 < np.median(heads)


def test_localisation_moves_a_misplaced_head_back(labelled):
    def to_the_right(crop):
        shift = np.array([[1.0, 0, 5], [0, 1, 0]])
        image = cv2.warpAffine(crop.image, shift, (64, 64), borderMode=cv2.BORDER_REPLICATE)
        return replace(crop, image=image)

    frames = changed(labelled[:40], to_the_right)
    plain, moved = (pairs(frames, estimator="ferns", localise=on) for on in (False, True))
    rightwards = [
        (ray_axes(before.sighting.ray) @ after.sighting.ray)[0] > 1e-6
        for (before, *_), (after, *_) in zip(plain, moved, strict=True)
    ]
    assert np.mean(rightwards) > 0.5


def test_colours_belong_to_one_track_and_end_with_it(labelled):
    estimator, crops = PoseEstimator(Settings(estimator="ferns")), labelled[0].crops
    first, second, *_ = crops.heads

    def pixels_learned_after(stamp_ns, *heads):
        estimator.estimate(replace(crops, stamp_ns=stamp_ns, heads=heads))
        colours = estimator.estimators["ferns"].colours
        return [round(learned.histograms.sum()) for learned in colours.values()]

    assert pixels_learned_after(1, first) == [100]
    assert pixels_learned_after(SECOND + 1, first, second) == [200, 100]
    assert pixels_learned_after(2 * SECOND + 1, second) == [200]
    assert pixels_learned_after(5 * SECOND, second) == [100]


def test_a_device_that_is_not_installed_is_named():
    with pytest.raises(InputError, match="cuda needs onnxruntime-gpu"):
        PoseEstimator(Settings(device="cuda"))


def test_a_head_is_read_again_when_its_picture_changes_and_else_once_a_second(labelled):
    estimator, crops = PoseEstimator(Settings()), labelled[0].crops
    crop = crops.heads[0]
    mirrored = replace(crop, image=crop.image[:, ::-1].copy())
    shown = [(0, crop), (0.1, crop), (0.2, mirrored), (0.9, mirrored), (1.3, mirrored)]
    estimates = [
        estimator.estimate(replace(crops, stamp_ns=round(s * SECOND), heads=(c,)))
        .heads[0]
        .estimates
        for s, c in shown
    ]
    assert [a is b for a, b in pairwise(estimates)] == [True, False, True, False]
