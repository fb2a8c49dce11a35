"""What fusion has learned about one camera: its pace, its tracks and its clutter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.clutter import Clutter
from headpose_ros.fusion.rays import ALONG_SHARE, Ray, covariance_of
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.observations import HeadViews

STIRRED_HEADS = 0.8
"""How far a head has to get from where it was first seen, in its own heights."""
MEASURED_ALONG_SHARE, MEASURING_S = 0.07, 1.0
"""The error of depth from size, once other cameras have shown for so long how large a head is."""
TRACK_MEMORY_S = 1.0


@dataclass
class _Track:
    first_ray: Array
    has_stirred: bool = False
    head_m: float = HEAD_HEIGHT_M
    along_share: float = ALONG_SHARE
    unseen_s: float = 0.0


class CameraMemory:
    """Turns one camera's views into rays, with all that its earlier images add to them."""

    def __init__(self, viewpoint: Viewpoint, period_s: float) -> None:
        self.viewpoint = viewpoint
        self.period_s = self.silent_s = min(period_s, TRACK_MEMORY_S)
        self._tracks: dict[int, _Track] = {}
        self._clutter = Clutter()

    def rays(self, views: HeadViews) -> list[Ray]:
        self.viewpoint, self.period_s, self.silent_s = views.viewpoint, self.silent_s, 0.0
        for track in self._tracks.values():
            track.unseen_s += self.period_s
        rays = []
        for view, clutter in zip(views.heads, self._clutter.at(_marks(views)), strict=True):
            ray, size = view.sighting.ray, view.sighting.angular_size
            track = self._tracks.setdefault(view.sighting.track, _Track(ray))
            track.has_stirred |= math.dist(ray, track.first_ray) > STIRRED_HEADS * size
            track.unseen_s, depth = 0.0, track.head_m / size
            point = self.viewpoint.position + depth * ray
            covariance = covariance_of(ray, depth, along_share=track.along_share)
            rays.append(Ray(self.viewpoint, view, point, covariance, clutter, track.has_stirred))
        self._tracks = {n: t for n, t in self._tracks.items() if t.unseen_s <= TRACK_MEMORY_S}
        return rays

    def measure(self, ray: Ray, position: Array) -> None:
        """Learns the size of a track's head from the place at which several rays meet."""
        sighting = ray.view.sighting
        track, step = self._tracks[sighting.track], 1 - math.exp(-self.period_s / MEASURING_S)
        head_m = math.dist(position, self.viewpoint.position) * sighting.angular_size
        track.head_m += step * (head_m - track.head_m)
        track.along_share += step * (MEASURED_ALONG_SHARE - track.along_share)

    def learn_clutter(self, views: HeadViews, is_clutter: Sequence[bool]) -> None:
        self._clutter.learn(_marks(views), np.array(is_clutter, bool), self.period_s)


def _marks(views: HeadViews) -> Array:
    marks = [[*view.sighting.ray, view.sighting.angular_size] for view in views.heads]
    return np.reshape(marks, (-1, 4))
