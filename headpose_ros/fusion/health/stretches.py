"""Cuts the stream of views and poses into stretches of time, each of which is judged alone."""

import math
from collections import defaultdict
from itertools import combinations
from statistics import median_low

from headpose_ros.fusion.health.traces import Trace, Traces, ViewSummary
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.observations import SECOND, HeadPose, HeadPoses, HeadViews

MIN_IMAGES, MAX_IMAGES = 30, 8000
"""Per camera. These bound a stretch whose stamps jump about, or stand still."""
POSES_STEP_NS = SECOND // 4
DOUBLE_M = 0.6
"""Two heads this close that no camera sees together are one person, reported twice."""


class Stretch:
    """Collects what the cameras saw and what fusion made of it, for up to `span_s`."""

    def __init__(self, span_s: float) -> None:
        self._span_s = span_s
        self._summaries: dict[str, list[ViewSummary]] = defaultdict(list)
        self._viewpoints: dict[str, Viewpoint] = {}
        self._arrivals, self._posed_ns = 0, -math.inf
        self.instants = self.reported = self.doubled = 0
        """A sample of the instants of poses, their heads, and those that repeat another."""
        self.disputed = 0
        """Those of the heads that one camera sees, where another should and does not."""

    def takes(self, views: HeadViews) -> bool:
        """Tells whether the views belong to this stretch, by their own camera's clock."""
        images = len(self._summaries.get(views.viewpoint.camera, ()))
        return images < MIN_IMAGES or (
            images < MAX_IMAGES and not self.has_lasted(views, self._span_s)
        )

    def has_lasted(self, views: HeadViews, seconds: float) -> bool:
        summaries = self._summaries.get(views.viewpoint.camera)
        return bool(summaries and abs(views.stamp_ns - summaries[0].stamp_ns) >= seconds * SECOND)

    def add_views(self, views: HeadViews) -> None:
        self._viewpoints[views.viewpoint.camera] = views.viewpoint
        self._summaries[views.viewpoint.camera].append(ViewSummary.of(views, self._arrivals))
        self._arrivals += 1

    def add_poses(self, poses: HeadPoses) -> None:
        if abs(poses.stamp_ns - self._posed_ns) >= POSES_STEP_NS:
            self._posed_ns = poses.stamp_ns
            self.instants += 1
            self.reported += len(poses.heads)
            self.disputed += sum(map(self._is_disputed, poses.heads))
            self.doubled += sum(_are_one(*pair) for pair in combinations(poses.heads, 2))

    def _is_disputed(self, head: HeadPose) -> bool:
        others = (v for camera, v in self._viewpoints.items() if camera not in head.cameras)
        return len(head.cameras) == 1 and any(other.sees(head.position) for other in others)

    @property
    def additions(self) -> int:
        return self._arrivals + self.instants

    def images(self, camera: str) -> int:
        return len(self._summaries[camera])

    @property
    def start_ns(self) -> int:
        return median_low([summaries[0].stamp_ns for summaries in self._summaries.values()] or [0])

    def traces(self) -> Traces:
        return {
            camera: Trace.of(self._viewpoints[camera], summaries, self.start_ns)
            for camera, summaries in sorted(self._summaries.items())
        }


def _are_one(a: HeadPose, b: HeadPose) -> bool:
    are_apart = bool(a.cameras and b.cameras) and set(a.cameras).isdisjoint(b.cameras)
    return are_apart and math.dist(a.position, b.position) < DOUBLE_M
