"""Collects what calibration needs from cameras whose lens and pose may be unknown."""

import math
from dataclasses import replace

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.calibration.buffer import MIN_PROBABILITY, Seen
from headpose_ros.calibration.corrections import turned_view
from headpose_ros.calibration.survey.watched import Watched
from headpose_ros.estimation.estimator import PoseEstimator
from headpose_ros.extraction.extractor import FrozenError, HeadExtractor
from headpose_ros.geometry.camera import ray_axes
from headpose_ros.observations import SECOND, Frame, HeadCrops, HeadViews
from headpose_ros.room.feeds import ASSUMED_FOV_DEG, Feed
from headpose_ros.settings import Settings

MAX_FPS = 13
"""Walking heads need no more. Of a camera with 15 or 30, every other or third image is read."""
PICTURE_WIDTH, MAX_PICTURES, FIRST_PICTURE_GAP_S = 640, 96, 0.25
LEVEL_RAY = np.array([1.0, 0, 0])


class Watcher:
    """Follows the heads in one camera, which it takes to be level if it has no pose."""

    def __init__(self, feed: Feed, settings: Settings) -> None:
        self.feed = feed
        assumed = feed if feed.placement else feed.uncalibrated()
        if assumed.lens is None:
            assumed = replace(assumed, fov_deg=feed.fov_deg or ASSUMED_FOV_DEG)
        # The cnn reads a head's lean, whatever estimates the poses afterwards.
        plain = Settings(device=settings.device, models=settings.models, remember_s=0)
        self._extractor, self._estimator = HeadExtractor(assumed, plain), PoseEstimator(plain)
        self._images: list[Seen] = []
        self._pictures: dict[int, Array] = {}
        self._picture_gap_ns, self._pictured_ns = FIRST_PICTURE_GAP_S * SECOND, -math.inf

    def wants(self, stamp_ns: int) -> bool:
        return not self._images or stamp_ns - self._images[-1].stamp_ns > SECOND / MAX_FPS

    def add(self, frame: Frame) -> None:
        if not self.wants(frame.stamp_ns):
            return
        try:
            views = self._views(self._extractor.extract(frame))
        except FrozenError:
            return
        self._images.append(Seen.of(views))
        if frame.stamp_ns - self._pictured_ns >= self._picture_gap_ns:
            self._keep_picture(frame)

    def watched(self) -> Watched | None:
        """Returns None before the first image."""
        pictures = {
            stamp_ns: np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
            for stamp_ns, jpeg in self._pictures.items()
        }
        return (
            Watched(self.feed, self._extractor.camera, self._images, pictures) if pictures else None
        )

    def _views(self, crops: HeadCrops) -> HeadViews:
        """Hides the rays from the cnn, which a wrong slope would mislead."""
        sure = [crop for crop in crops.heads if crop.sighting.probability >= MIN_PROBABILITY]
        blind = [replace(c, sighting=replace(c.sighting, ray=np.zeros(3))) for c in sure]
        views = [
            turned_view(
                replace(view, sighting=replace(view.sighting, ray=LEVEL_RAY)),
                ray_axes(crop.sighting.ray).T @ ray_axes(LEVEL_RAY),
            )
            for crop, view in zip(sure, self._estimator.views(blind), strict=True)
        ]
        return HeadViews(crops.stamp_ns, crops.viewpoint, tuple(views))

    def _keep_picture(self, frame: Frame) -> None:
        scale = min(1, PICTURE_WIDTH / max(frame.image.shape[:2]))
        small = cv2.resize(frame.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        self._pictures[frame.stamp_ns] = cv2.imencode(".jpg", small)[1]
        self._pictured_ns = frame.stamp_ns
        if len(self._pictures) > MAX_PICTURES:
            self._pictures = dict(list(self._pictures.items())[::2])
            self._picture_gap_ns *= 2
