"""Aligns a head in its crop with the ellipse that encloses the most support (Voit eq. 1, 2)."""

from functools import cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.extraction.colour import ColourModel
from headpose_ros.geometry.head import CROP_HEAD_PX, CROP_PX, HEAD_ASPECT
from headpose_ros.observations import Ellipse

PENALTY = -1.0
"""Voit's c: the score of an enclosed pixel that has no support."""
MAP_PX = CROP_PX // 2
"""The side of the support maps."""
MIDDLE = (CROP_PX - 1) / 2
CENTRED = Ellipse(MIDDLE, MIDDLE, HEAD_ASPECT * CROP_HEAD_PX / 2, CROP_HEAD_PX / 2)
"""Where the finder, or the user's tracker, says the head is."""
MIN_SUPPORTED = 0.3
"""A map that supports less of the head would only shrink the ellipse, and is left out. That is so
when someone has sat still and become background, or has the colour of the wall."""


class Reach(NamedTuple):
    """The ellipses that are tried: about as far around as the head's place is uncertain."""

    shifts_px: tuple[int, ...]
    growths: tuple[float, ...]
    scale: float = 1.0
    """Of the true head, over the one that the crop was cut for."""

    @property
    def middle(self) -> Ellipse:
        return Ellipse(MIDDLE, MIDDLE, *(self.scale * half for half in CENTRED[2:]))


AROUND_FINDER = Reach((-1, 0, 1), (0.975, 1.0, 1.025), scale=0.96)
"""The finder errs less than a wider search would, which neck and hair draw to its limits.
It takes the validation people's heads for 4% larger than they are."""
AROUND_TRACKER = Reach((-6, -4, -2, 0, 2, 4, 6), (0.9, 1.0, 1.1))
"""Up to 4 cm. Further down, the neck and chest would have as much support as the head."""


def enclosed(ellipse: Ellipse, growth: float = 1.0) -> Array:
    """Returns the pixels of a support map that lie inside an ellipse."""
    places = (np.arange(MAP_PX) + 0.5) * (CROP_PX / MAP_PX) - 0.5
    across = ((places - ellipse.x) / ellipse.half_width) ** 2
    down = ((places - ellipse.y) / ellipse.half_height) ** 2
    return np.asarray(across + down[:, None] <= growth**2)


def best_ellipse(reach: Reach, *support_maps: Array) -> Ellipse:
    """Returns ŝ = argmax φC(s) + φF(s), where each φ sums ζ over the enclosed pixels."""
    zeta = np.sum([np.where(support > 0, support, PENALTY) for support in support_maps], axis=0)
    ellipses, masks = _candidates(reach)
    return ellipses[int(np.argmax(masks @ zeta.ravel().astype(np.float32)))]


@cache
def _candidates(reach: Reach) -> tuple[list[Ellipse], Array]:
    """Lists them from the centre outwards, so that a tie leaves the head where it is."""
    shifts, growths, middle = reach.shifts_px, reach.growths, reach.middle
    changes = sorted(product(shifts, shifts, growths, growths), key=lambda c: np.hypot(*c[:2]))
    ellipses = [
        Ellipse(MIDDLE + x, MIDDLE + y, middle.half_width * wider, middle.half_height * taller)
        for x, y, wider, taller in changes
    ]
    return ellipses, np.array([enclosed(ellipse).ravel() for ellipse in ellipses], np.float32)


class EllipseAligner:
    """Follows one head in one camera."""

    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._colours: ColourModel | None = None

    def align(self, crop: Image, foreground: Array) -> Ellipse:
        """Fits the ellipse to a crop, given a boolean `MAP_PX` square of the same area."""
        image = cv2.resize(crop, (MAP_PX, MAP_PX), interpolation=cv2.INTER_AREA)
        if self._colours is None:
            self._colours = ColourModel(image, enclosed(CENTRED, 0.8), ~enclosed(CENTRED, 1.4))
        maps = [self._colours.support(image), foreground]
        telling = [m for m in maps if np.mean(m[enclosed(CENTRED)] > 0) >= MIN_SUPPORTED]
        ellipse = best_ellipse(self._reach, *telling) if telling else self._reach.middle
        self._colours.adapt(image, enclosed(ellipse, 0.9), ~enclosed(ellipse, 1.3))
        return ellipse
