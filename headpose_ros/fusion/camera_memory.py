"""What fusion has learned about one camera: its pace, and how far its rays miss."""

import numpy as np

from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.observations import HeadViews
from headpose_ros.views.rays import ACROSS_M, Ray, covariances_of, depths_over_floor

MAX_ACROSS_M, CALIBRATION_S = 0.08, 5.0
"""How far a camera's rays may usually miss, and over how many seconds of heads that is learned."""
FIRST_PERIOD_S = 1.0
"""At most, until the camera's second image."""


class CameraMemory:
    """Turns one camera's views into rays, with what its earlier images add to them."""

    def __init__(self, viewpoint: Viewpoint, period_s: float) -> None:
        self.viewpoint = viewpoint
        self.period_s = self.silent_s = min(period_s, FIRST_PERIOD_S)
        self._miss_m = ACROSS_M

    def rays(self, views: HeadViews, is_alone: bool) -> list[Ray]:
        """Where a camera `is_alone`, no other ray tells the depth, so the floor has to help."""
        self.viewpoint, self.period_s, self.silent_s = views.viewpoint, self.silent_s, 0.0
        if not views.heads:
            return []
        directions = np.array([view.sighting.ray for view in views.heads])
        depths = HEAD_HEIGHT_M / np.array([view.sighting.angular_size for view in views.heads])
        if is_alone and self.viewpoint.knows_floor:
            depths = depths_over_floor(self.viewpoint, directions, depths)
        points = self.viewpoint.position + depths[:, None] * directions
        across_m = min(max(self._miss_m, ACROSS_M), MAX_ACROSS_M)
        covariances = covariances_of(directions, depths, across_m)
        rows = zip(views.heads, depths.tolist(), points, covariances, strict=True)
        return [Ray(self.viewpoint.camera, *row) for row in rows]

    def learn_miss(self, miss_m: float) -> None:
        self._miss_m += min(1, self.period_s / CALIBRATION_S) * (miss_m - self._miss_m)
