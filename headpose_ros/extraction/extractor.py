"""The first stage: one camera's image in, upright crops of its heads out."""

import math
from collections.abc import Sequence
from dataclasses import replace

from headpose_ros.extraction.appearance import appearances
from headpose_ros.extraction.ellipse import (
    AROUND_FINDER,
    AROUND_TRACKER,
    CENTRED,
    MAP_PX,
    EllipseAligner,
)
from headpose_ros.extraction.finder import Finder
from headpose_ros.extraction.foreground import Foreground
from headpose_ros.extraction.pyramid import Pyramid, Window
from headpose_ros.extraction.tracks import CameraTracker, Track
from headpose_ros.extraction.verifier import Verifier
from headpose_ros.geometry.head import CROP_HEAD_PX, CROP_PX, HEAD_HEIGHT_M
from headpose_ros.models import Models
from headpose_ros.observations import SECOND, Frame, HeadCrop, HeadCrops, HeadPosition, Sighting
from headpose_ros.room.feeds import Feed
from headpose_ros.settings import Alignment, Settings

FOREGROUND_WIDTH = {Alignment.ELLIPSE: 512, Alignment.FINDER: 160}
"""The ellipse needs a head's outline; the finder only needs to know where something moved."""


class HeadExtractor:
    """Finds and follows the heads in one camera's images, and cuts them out."""

    def __init__(self, feed: Feed, settings: Settings) -> None:
        self.feed, self._alignment = feed, settings.alignment
        self._keeps_appearance = settings.remember_s > 0
        self._finder = Finder(Models.of(settings))
        self._verifier = Verifier(Models.of(settings))
        self._size: tuple[int, int] | None = None

    def _start(self, size: tuple[int, int]) -> None:
        """The lens is fitted to the first image, and anew if the images change their size."""
        self.camera, self._size = self.feed.with_size(size).camera, size
        self._foreground = Foreground(size[0], FOREGROUND_WIDTH[self._alignment])
        self._tracker = CameraTracker(self.camera, self._finder, self._verifier, self._foreground)
        self._aligners: dict[int, EllipseAligner] = {}
        self._last_stamp_ns = -math.inf

    def extract(self, frame: Frame, given: Sequence[HeadPosition] | None = None) -> HeadCrops:
        """Returns a crop of each head. Positions that are `given` replace the finder."""
        if (size := (frame.image.shape[1], frame.image.shape[0])) != self._size:
            self._start(size)
        elapsed_s = abs(frame.stamp_ns - self._last_stamp_ns) / SECOND
        self._last_stamp_ns = frame.stamp_ns
        pyramid = Pyramid(frame.image)
        self._foreground.update(pyramid, elapsed_s)

        if given is None:
            tracks = self._tracker.update(pyramid, elapsed_s)
            seen = [self._look_at_track(track) for track in tracks]
            if self._keeps_appearance:
                looks = zip(seen, appearances(pyramid, self.camera, seen), strict=True)
                seen = [(replace(s, appearance=look), window) for (s, window), look in looks]
        else:
            visible = [head for head in given if self.camera.viewpoint.sees(head.position)]
            seen = [self._look_at_position(head) for head in visible]

        reach = AROUND_FINDER if given is None else AROUND_TRACKER
        self._aligners = {
            s.track: self._aligners.get(s.track) or EllipseAligner(reach) for s, _ in seen
        }
        crops = tuple(self._crop(pyramid, sighting, window) for sighting, window in seen)
        return HeadCrops(frame.stamp_ns, self.camera.viewpoint, crops)

    def _look_at_track(self, track: Track) -> tuple[Sighting, Window]:
        ray = self.camera.ray(track.head.centre)
        axes = self.camera.upright_axes(ray)
        angular_size = track.head.height / math.hypot(*axes[:, 1])
        window = Window(track.head.centre, axes * (angular_size / CROP_HEAD_PX), CROP_PX)
        sighting = Sighting(
            track.number, ray, angular_size, track.probability, has_stirred=track.has_stirred
        )
        return sighting, window

    def _look_at_position(self, head: HeadPosition) -> tuple[Sighting, Window]:
        distance = math.dist(head.position, self.camera.position)
        ray = (head.position - self.camera.position) / distance
        angular_size = HEAD_HEIGHT_M / distance
        axes = self.camera.upright_axes(ray) * (angular_size / CROP_HEAD_PX)
        window = Window(self.camera.project(head.position)[0], axes, CROP_PX)
        return Sighting(head.person, ray, angular_size, 1.0, head), window

    def _crop(self, pyramid: Pyramid, sighting: Sighting, window: Window) -> HeadCrop:
        image = pyramid.cut(window)
        if self._alignment == Alignment.FINDER:
            return HeadCrop(sighting, image, CENTRED)
        foreground = self._foreground.cut(
            Window(window.centre, window.axes * CROP_PX / MAP_PX, MAP_PX)
        )
        return HeadCrop(sighting, image, self._aligners[sighting.track].align(image, foreground))
