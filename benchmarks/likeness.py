"""Fits the constants of `fusion.appearance` on the real pedestrians that may be trained on."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from benchmarks.data import Data
from headpose_ros.arrays import Array
from headpose_ros.extraction.appearance import appearances
from headpose_ros.fusion.appearance import changes
from headpose_ros.geometry.head import CROP_HEAD_PX, CROP_PX
from headpose_ros.imaging.pyramid import Pyramid, Window
from headpose_ros.room.feeds import Feed
from headpose_ros.training.scenes import Scene, pedestrians

CENTRE_ERROR, SIZE_ERROR = 0.15, 0.15
"""In head heights: the finder's, and the sway of a body under its head."""
LIGHT_CHANGE, CAST_CHANGE = 0.2, 0.06
"""Between two places in a room, in the logarithm."""


def measure(data: Data) -> None:
    rng, scenes = np.random.default_rng(0), pedestrians(data.folder, "train")
    first, second = np.array([[_seen_again(rng, scene) for scene in scenes] for _ in range(2)])
    print("USUAL_CHANGE:", np.nanmedian(np.abs(first - second), axis=(0, 1)).round(2))
    same, other = changes(first, second), changes(first, rng.permutation(second))

    def loss(constants: Array) -> float:
        for_same, for_other = (
            np.nan_to_num(constants[0] - c) @ constants[1:] for c in (same, other)
        )
        return -float(log_expit(for_same).mean() + log_expit(-for_other).mean())

    fitted = minimize(loss, np.ones(1 + same.shape[1])).x.round(2)
    print(f"With the shipped USUAL_CHANGE, EVEN_CHANGE: {fitted[0]}, PART_WEIGHTS: {fitted[1:]}")


def _seen_again(rng: np.random.Generator, scene: Scene) -> Array:
    """Each pedestrian has one picture, so it is relit, and the head is misplaced."""
    gains = np.exp(rng.normal(0, LIGHT_CHANGE) + rng.normal(0, CAST_CHANGE, 3))
    image = (scene.pyramid.image * gains).clip(0, 255).astype(np.uint8)
    feed = Feed("pedestrian", "").uncalibrated(fov_deg=5)
    camera, head = feed.with_size((image.shape[1], image.shape[0])).camera, scene.heads[0]
    centre = head.centre + rng.normal(0, CENTRE_ERROR * head.height, 2)
    height = head.height * np.exp(rng.normal(0, SIZE_ERROR))
    ray, size = camera.ray(centre), height / camera.lens.matrix[1, 1]
    window = Window(centre, np.eye(2) * height / CROP_HEAD_PX, CROP_PX)
    return appearances(Pyramid(image), camera, [(ray, size, window)])[0]
