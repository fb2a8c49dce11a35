"""Keeps what calibration needs of one camera's views."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.observations import HeadView, HeadViews

MIN_PROBABILITY = 0.6
MAX_HEADS = 24
"""Of one image, the surest."""
MAX_IMAGES = 4000
"""Bounds a buffer whose stamps stand still."""


class Seen(NamedTuple):
    """Holds the heads of one image."""

    stamp_ns: int
    heads: list[tuple[float, ...]]
    """Track, angular size, pan, tilt, roll, and the ray's x, y and z."""
    room_ns: int = 0
    """How far the room's clock was when the image came."""

    @classmethod
    def of(cls, views: HeadViews, room_ns: int = 0) -> "Seen":
        sure = [view for view in views.heads if view.sighting.probability >= MIN_PROBABILITY]
        sure.sort(key=lambda view: -view.sighting.probability)
        found = [_row(view) for view in sure[:MAX_HEADS] if not view.sighting.given]
        return cls(views.stamp_ns, found, room_ns)


class Footage(NamedTuple):
    """Holds some of a camera's images, with the viewpoint by which their heads were read."""

    viewpoint: Viewpoint
    images: Sequence[Seen]


class Buffer:
    """Holds one camera's latest images as it has sent them, without any correction."""

    def __init__(self, viewpoint: Viewpoint) -> None:
        self.viewpoint = viewpoint
        self.images: deque[Seen] = deque(maxlen=MAX_IMAGES)
        self.count = self.heads = 0
        """Of all its images, and of the heads in them."""
        self.delay_ns = math.inf
        """From its latest stamp to that view's arrival, where the arrival is known."""

    def add(self, image: Seen) -> None:
        self.images.append(image)
        self.count, self.heads = self.count + 1, self.heads + len(image.heads)

    def forget_before(self, room_ns: float) -> None:
        while self.images and self.images[0].room_ns < room_ns:
            self.images.popleft()


def _row(view: HeadView) -> tuple[float, ...]:
    sighting, estimates = view.sighting, view.estimates
    # An estimator that knows only faces leaves out the back of a head.
    pan = next((estimate.pan for estimate in estimates if estimate.posterior is not None), np.pi)
    lean = next(((estimate.tilt, estimate.roll) for estimate in estimates), (np.nan, np.nan))
    return sighting.track, sighting.angular_size, pan, *lean, *sighting.ray.tolist()
