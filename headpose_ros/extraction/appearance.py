"""The colours of a person's hair and clothes, in twenty numbers. The face is never sampled."""

from collections.abc import Sequence

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.head import CROP_HEAD_PX, HEAD_HEIGHT_M
from headpose_ros.imaging.pyramid import Pyramid, Window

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
DROPS = DROPS_M[:, None] * [0, 0, -1]
TAPS = 0.018 * np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
"""A sample is the mean of these places around it, in head heights, so that no weave shows."""
SIDES_M = np.outer(
    np.repeat([side for *_, side in PARTS_M.values()], SAMPLES_DOWN),
    np.linspace(-1, 1, SAMPLES_ACROSS),
)
SIDES = (SIDES_M[..., None] / HEAD_HEIGHT_M + TAPS).reshape(len(DROPS), -1).astype(np.complex64)
OPPONENTS = np.array([[1 / 3, 0, -1], [1 / 3, -1, 0.5], [1 / 3, 1, 0.5]], np.float32)
"""From the logarithms of blue, green and red to brightness, redness and yellowness."""
DARK_LEVEL = 12
"""Added before the logarithm, so that noise gives black no colour."""


def appearances(
    pyramid: Pyramid, camera: Camera, heads: Sequence[tuple[Array, float, Window]]
) -> list[Array]:
    """Returns each head's `Sighting.appearance`, by its ray, angular size and crop's window."""
    offsets = np.array([ray * (HEAD_HEIGHT_M / size) for ray, size, _ in heads])
    spines = camera.position + offsets[:, None] + DROPS
    pixels = camera.project(spines.reshape(-1, 3)).astype(np.float32).view(np.complex64)
    pixels = pixels.reshape(len(heads), -1)
    centres, rights = np.array(
        [(complex(*w.centre.tolist()), complex(*w.axes[:, 0].tolist())) for *_, w in heads],
        np.complex64,
    ).T[..., None]
    rights = rights * CROP_HEAD_PX

    parts = _colours(pyramid, pixels[..., None] + rights[..., None] * SIDES)
    means = parts.sum(axis=2) / parts.shape[2]
    contrasts = np.sqrt(((parts[..., 0] - means[..., :1]) ** 2).sum(axis=2) / parts.shape[2])
    looks = np.concatenate([means, contrasts[..., None]], axis=2, dtype=float)

    # From high above, the head covers the body.
    is_clear = (DROPS_M < 0) | (np.abs(pixels - centres) > 0.6 * np.abs(rights))
    is_seen = camera.viewpoint.covers(spines) & is_clear
    looks[~is_seen.reshape(len(heads), len(PARTS_M), -1).all(axis=2)] = np.nan
    return list(looks)


def _colours(pyramid: Pyramid, places: Array) -> Array:
    """Returns heads × parts × samples × 3, for places that are given as x + iy."""
    taps = places.view(np.float32).reshape(len(places), -1, 2)
    colours = cv2.remap(
        pyramid.image, taps, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    samples = (places.shape[1] * SAMPLES_ACROSS, len(places))
    colours = cv2.resize(colours, samples, interpolation=cv2.INTER_AREA)
    logarithms = np.log(colours + np.float32(DARK_LEVEL)).reshape(-1, 3)
    return np.asarray((logarithms @ OPPONENTS).reshape(len(places), len(PARTS_M), -1, 3))
