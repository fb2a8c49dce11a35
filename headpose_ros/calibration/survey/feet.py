"""Finds the floor, where the moving figure under a walking head ends."""

from collections.abc import Sequence

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.geometry.camera import Camera, ray_axes

DROPS_M, SIDES_M = np.arange(0.7, 2.4, 0.01), np.linspace(-0.3, 0.3, 21)
"""Where a figure is looked for, below and beside its head."""
LEG_DROPS_M = (1.05, 2.15)
"""Where it can end, for a child or a giant. Higher up, a table has hidden it."""
NEARER_FOOT_M = 0.14
"""A figure ends at the foot that is nearer to the camera. Fitted on the validation people."""
CHANGE, LEG_SAMPLES = 0.3, 2
"""The logarithm of the change in a colour that no soft shadow makes."""
NOISE_LEVEL = 12.0
AGREEMENT_M, MIN_FEET, MIN_SHARE = 0.07, 10.0, 0.3


def soles(camera: Camera, picture: Image, background: Image, heads: Array) -> list[float]:
    """Returns the heights at which the figures under these N × 3 heads end in a picture."""
    lens, found = camera.lens.scaled(picture.shape[1::-1]), []
    for head in heads:
        right = ray_axes(head - camera.position)[0]
        nearer = head + NEARER_FOOT_M * np.cross(right, [0, 0, 1])
        places = nearer - DROPS_M[:, None, None] * [0, 0, 1] + SIDES_M[:, None] * right
        optical = (places - camera.position) @ camera.rotation.T
        pixels = lens.project(optical).reshape(*places.shape[:2], 2).astype(np.float32)
        now, usual = (
            np.log(cv2.remap(image, pixels, None, cv2.INTER_LINEAR) + NOISE_LEVEL)
            for image in (picture, background)
        )
        is_figure = (np.abs(now - usual).max(axis=2) > CHANGE).sum(axis=1) >= LEG_SAMPLES
        end = int(np.cumsum(is_figure - 0.5).argmax())
        is_in_view = camera.viewpoint.covers(places[: end + 10, len(SIDES_M) // 2]).all()
        if is_in_view and LEG_DROPS_M[0] < DROPS_M[end] < LEG_DROPS_M[1]:
            found.append(head[2] - DROPS_M[end])
    return found


def floor_of(heights: Sequence[float]) -> float | None:
    """Returns the height at which most figures end, if enough do."""
    nearness = np.exp(-0.5 * (np.subtract.outer(heights, heights) / AGREEMENT_M) ** 2)
    votes = nearness.sum(axis=1)
    if votes.max(initial=0) < max(MIN_FEET, MIN_SHARE * len(heights)):
        return None
    return float(np.average(heights, weights=nearness[votes.argmax()]))
