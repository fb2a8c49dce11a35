"""A head as 10 × 10 pixels in six colour segments (Benfold section 2.1)."""

from dataclasses import dataclass

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.estimation.interface import standard_crop
from headpose_ros.observations import Ellipse

SIDE, PIXELS, SEGMENTS = 10, 100, 6
HEADS_ACROSS = 1.3
"""The ten pixels span this many head heights."""
BGR_TO_YUV = np.array(
    [[0.114, 0.587, 0.299], [0.436, -0.289, -0.147], [-0.100, -0.515, 0.615]], np.float32
)
DARKNESS = 24
"""Added to luminance before dividing by it, or noise would be the colour of black hair."""
LUMINANCE_WEIGHT = 0.25
K_MEANS_END = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 12, 1e-4)


@dataclass(frozen=True, eq=False)
class Segmented:
    """A head's 100 pixels, each in one of six segments."""

    colours: Array
    """100 × 3, in normalised YUV."""
    segments: Array
    """The segment of each of the 100 pixels."""


def small_image(image: Image, ellipse: Ellipse) -> Image:
    return standard_crop(image, ellipse, SIDE, HEADS_ACROSS)


def normalised_yuv(image: Image) -> Array:
    """Returns colours in which shading leaves U and V as they are, and moves Y only a little."""
    yuv = image.reshape(-1, 3).astype(np.float32) @ BGR_TO_YUV.T
    luminance = yuv[:, :1] + DARKNESS
    return np.hstack([LUMINANCE_WEIGHT * np.log(luminance / DARKNESS), yuv[:, 1:] / luminance])


def segment(small: Image) -> Segmented:
    """Runs k-means, started from six bands of brightness so that nothing is left to chance."""
    colours = normalised_yuv(small)
    bands = np.empty((PIXELS, 1), np.int32)
    bands[np.argsort(colours[:, 0], kind="stable"), 0] = np.arange(PIXELS) * SEGMENTS // PIXELS
    _, segments, _ = cv2.kmeans(
        colours, SEGMENTS, bands, K_MEANS_END, 1, cv2.KMEANS_USE_INITIAL_LABELS
    )
    # Where there are fewer than six colours, pixels of one colour still belong together.
    first_alike = (colours[:, None, 0] == colours[:, 0]).argmax(axis=1)
    is_same = (colours == colours[first_alike]).all(axis=1)
    return Segmented(colours, np.where(is_same, segments[first_alike, 0], segments[:, 0]))
