"""The colours of a person's hair and clothes, in twenty numbers. The face is never sampled."""

from collections.abc import Sequence

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.extraction.pyramid import Pyramid, Window
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.head import CROP_HEAD_PX, HEAD_HEIGHT_M
from headpose_ros.observations import APPEARANCE_SHAPE, Sighting

PARTS_M = {
    "crown": (-0.105, -0.08, 0.035),
    "chest": (0.26, 0.42, 0.11),
    "belly": (0.46, 0.64, 0.1),
    "thighs": (0.85, 1.08, 0.1),
    "shins": (1.15, 1.35, 0.09),
}
"""From and to so far under the head's centre, and so far to each side."""
SAMPLES_DOWN, SAMPLES_ACROSS = 4, 5
DROPS_M = np.concatenate([np.linspace(a, b, SAMPLES_DOWN) for a, b, _ in PARTS_M.values()])
SIDES_M = np.outer(
    np.repeat([side for *_, side in PARTS_M.values()], SAMPLES_DOWN),
    np.linspace(-1, 1, SAMPLES_ACROSS),
)
SAMPLED_HEAD_PX = 10
OPPONENTS = np.array([[1 / 3, 0, -1], [1 / 3, -1, 0.5], [1 / 3, 1, 0.5]], np.float32)
"""From the logarithms of blue, green and red to brightness, redness and yellowness."""
DARK_LEVEL = 12
"""Added before the logarithm, so that noise gives black no colour."""


def appearances(
    pyramid: Pyramid, camera: Camera, heads: Sequence[tuple[Sighting, Window]]
) -> list[Array]:
    """Returns each head's `Sighting.appearance`. The windows are those of the heads' crops."""
    if not heads:
        return []
    offsets = np.array([s.ray * HEAD_HEIGHT_M / s.angular_size for s, _ in heads])
    spines = camera.position + offsets[:, None] - DROPS_M[:, None] * [0, 0, 1]
    pixels = camera.project(spines.reshape(-1, 3)).reshape(len(heads), -1, 2)
    is_in_view = camera.viewpoint.covers(spines)
    return [
        _of_one(pyramid, window, spine, in_view)
        for (_, window), spine, in_view in zip(heads, pixels, is_in_view, strict=True)
    ]


def _of_one(pyramid: Pyramid, window: Window, spine: Array, is_in_view: Array) -> Array:
    head_px = window.step * CROP_HEAD_PX
    across = window.axes[:, 0] * CROP_HEAD_PX / HEAD_HEIGHT_M
    level = max(0, int(np.log2(head_px / SAMPLED_HEAD_PX)))
    places = (spine[:, None] + SIDES_M[..., None] * across + 0.5) * 0.5**level - 0.5
    colours = cv2.remap(
        pyramid.level(level),
        places.astype(np.float32),
        None,
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    parts = np.log(colours + np.float32(DARK_LEVEL)).reshape(len(PARTS_M), -1, 3) @ OPPONENTS
    appearance = np.empty(APPEARANCE_SHAPE)
    appearance[:, :3], appearance[:, 3] = parts.mean(axis=1), parts[..., 0].std(axis=1)
    # From high above, the head covers the body.
    is_clear = (DROPS_M < 0) | (np.hypot(*(spine - window.centre).T) > 0.6 * head_px)
    appearance[~(is_in_view & is_clear).reshape(len(PARTS_M), -1).all(axis=1)] = np.nan
    return appearance
