"""The first stage: one camera's image in, upright crops of its heads out."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.errors import InputError
from headpose_ros.extraction.appearance import appearances
from headpose_ros.extraction.budget import Budget
from headpose_ros.extraction.ellipse import (
    AROUND_FINDER,
    AROUND_TRACKER,
    CENTRED,
    MAP_PX,
    EllipseAligner,
    Reach,
)
from headpose_ros.extraction.finder import Detection, Finder
from headpose_ros.extraction.foreground import GLANCE_S, Foreground
from headpose_ros.extraction.judge import Judge
from headpose_ros.extraction.steadiness import DOUBLED_S, Steadiness, angle_of
from headpose_ros.extraction.track import Track
from headpose_ros.extraction.tracks import CameraTracker
from headpose_ros.geometry.head import CROP_HEAD_PX, CROP_PX, HEAD_HEIGHT_M
from headpose_ros.imaging.layout import mosaic_tiles, picture_width
from headpose_ros.imaging.pyramid import Pyramid, Window
from headpose_ros.models import Models
from headpose_ros.observations import SECOND, Frame, HeadCrop, HeadCrops, HeadPosition, Sighting
from headpose_ros.room.feeds import Feed
from headpose_ros.room.polygons import require_in_image
from headpose_ros.settings import Alignment, Settings

FOREGROUNDS = {Alignment.ELLIPSE: (512, 0.0), Alignment.FINDER: (160, GLANCE_S)}
"""Width and period. The ellipse needs a head's outline in every image; the finder only needs to
know where something has moved."""


class FrozenError(InputError):
    """An image only repeats an earlier one. It is worth a word once that `has_lasted`."""

    def __init__(self, camera: str, has_lasted: bool) -> None:
        super().__init__(f'camera "{camera}" is frozen on one image; restart its driver')
        self.has_lasted = has_lasted


class HeadExtractor:
    """Finds and follows the heads in one camera's images, and cuts them out."""

    def __init__(self, feed: Feed, settings: Settings, is_alone: bool = False) -> None:
        """A camera that `is_alone` is followed when it turns, since no other could correct it."""
        self._is_alone, self._numbers = is_alone, count()
        self._cuts, self._checked_ns, self.turned = 0, -math.inf, 0.0
        self.feed, self._alignment = feed, settings.alignment
        self._keeps_appearance = settings.remember_s > 0
        self._finder = Finder(Models.of(settings))
        self._judge = Judge(Models.of(settings))
        self._size: tuple[int, int] | None = None

    def _start(self, image: Image) -> None:
        """The lens is fitted to the first image, and anew if the images change their size."""
        size = image.shape[1], image.shape[0]
        self.camera = self.feed.with_size(size, picture_width(image)).camera
        require_in_image(self.feed.ignore, size, f'camera "{self.feed.name}", ignore')
        self._size, self._steadiness, self._images = size, Steadiness(self.camera.lens), 0
        self._budget, self._last_stamp_ns = Budget(size), -math.inf
        self._start_shot()

    def _start_shot(self) -> None:
        size, self._viewpoint = self.camera.size, replace(self.camera.viewpoint, shot=self._cuts)
        self._foreground = Foreground(size[0], *FOREGROUNDS[self._alignment])
        self._tracker = CameraTracker(
            self.camera,
            self.feed.ignore,
            self._finder,
            self._judge,
            self._foreground,
            self._numbers,
            self._budget,
        )
        self._aligners: dict[int, EllipseAligner] = {}
        self._last: dict[int, HeadCrop] = {}
        self._sampled_ns = -math.inf

    def extract(self, frame: Frame, given: Sequence[HeadPosition] | None = None) -> HeadCrops:
        """Returns a crop of each head. Positions that are `given` replace the finder.

        Raises `FrozenError` for an image that only repeats an earlier one.
        """
        if frame.image.shape[1::-1] != self._size:
            self._start(frame.image)
        self._check_view(frame)
        elapsed_s = abs(frame.stamp_ns - self._last_stamp_ns) / SECOND
        self._last_stamp_ns = frame.stamp_ns
        pyramid = Pyramid(frame.image)
        self._foreground.update(pyramid, elapsed_s)

        if given is None:
            crops = self._crops_of_tracks(pyramid, self._tracker.update(pyramid, elapsed_s))
        else:
            visible = [head for head in given if self.camera.viewpoint.sees(head.position)]
            seen = [self._look_at_position(head) for head in visible]
            crops = [self._crop(pyramid, *look, AROUND_TRACKER) for look in seen]
        self._last = {crop.sighting.track: crop for crop in crops}
        self._aligners = {n: aligner for n, aligner in self._aligners.items() if n in self._last}
        self._steadiness.keep_background(self._tracker.without_people)
        if self._is_alone and given is None:
            crops = self._as_before_turn(crops)
        return HeadCrops(frame.stamp_ns, self._viewpoint, tuple(crops))

    def _check_view(self, frame: Frame) -> None:
        if self._is_alone and self._images == 1 and self.feed.fov_deg and not self.feed.crop:
            _require_one_view(self.feed.name, frame.image)  # a single still is taken as it is
        self._images += 1
        shot, steadiness = self._steadiness.shot, self._steadiness
        steadiness.add(frame.image, abs(frame.stamp_ns - self._checked_ns) / SECOND)
        self._checked_ns = frame.stamp_ns
        if self._last and self.feed.frozen_s and steadiness.frozen_s > DOUBLED_S:
            raise FrozenError(self.feed.name, steadiness.frozen_s >= self.feed.frozen_s)
        if steadiness.shot != shot:
            self._cuts += 1
            self._start_shot()

    @property
    def turn(self) -> Array:
        """From its present optical frame to that in which the rays are given."""
        return self._steadiness.turn if self._is_alone else np.eye(3)

    @property
    def suspects(self) -> list[Detection]:
        """Whatever may be a head in the last image, however doubtful."""
        return self._tracker.suspects()

    def _as_before_turn(self, crops: list[HeadCrop]) -> list[HeadCrop]:
        """Turns the rays by what the camera has turned, so that the room stays in place."""
        if not (angle := angle_of(self._steadiness.turn)):
            return crops
        self.turned = max(self.turned, angle)
        turn = self.camera.rotation.T @ self._steadiness.turn @ self.camera.rotation
        return [replace(c, sighting=replace(c.sighting, ray=turn @ c.sighting.ray)) for c in crops]

    def _crops_of_tracks(self, pyramid: Pyramid, tracks: list[Track]) -> list[HeadCrop]:
        windows = {track: _crop_window(track) for track in tracks}
        looks = self._appearances(pyramid, windows) if self._keeps_appearance else {}
        crops = []
        for track, window in windows.items():
            sighting = Sighting(
                track.number,
                track.ray,
                track.angular_size,
                track.probability,
                still_s=track.still_s,
                appearance=looks.get(track.number),
            )
            crops.append(self._crop(pyramid, sighting, window, AROUND_FINDER))
        return crops

    def _appearances(
        self, pyramid: Pyramid, windows: dict[Track, Window]
    ) -> dict[int, Array | None]:
        """Samples everyone's anew now and then, and in between only those of new tracks."""
        looks = {number: crop.sighting.appearance for number, crop in self._last.items()}
        if abs(self._last_stamp_ns - self._sampled_ns) >= GLANCE_S * SECOND:
            looks, self._sampled_ns = {}, self._last_stamp_ns
        if due := [track for track in windows if track.number not in looks]:
            heads = [(track.ray, track.angular_size, windows[track]) for track in due]
            looks |= zip(
                (t.number for t in due), appearances(pyramid, self.camera, heads), strict=True
            )
        return looks

    def _look_at_position(self, head: HeadPosition) -> tuple[Sighting, Window]:
        distance = math.dist(head.position, self.camera.position)
        ray = (head.position - self.camera.position) / distance
        angular_size = HEAD_HEIGHT_M / distance
        axes = self.camera.upright_axes(ray) * (angular_size / CROP_HEAD_PX)
        window = Window(self.camera.project(head.position)[0], axes, CROP_PX)
        return Sighting(head.person, ray, angular_size, 1.0, head), window

    def _crop(self, pyramid: Pyramid, sighting: Sighting, window: Window, reach: Reach) -> HeadCrop:
        image = pyramid.cut(window)
        if self._alignment == Alignment.FINDER:
            return HeadCrop(sighting, image, CENTRED)
        foreground = self._foreground.cut(
            Window(window.centre, window.axes * CROP_PX / MAP_PX, MAP_PX)
        )
        aligner = self._aligners.setdefault(sighting.track, EllipseAligner(reach))
        return HeadCrop(sighting, image, aligner.align(image, foreground))


def _crop_window(track: Track) -> Window:
    return Window(track.head.centre, track.axes * (track.head.height / CROP_HEAD_PX), CROP_PX)


def _require_one_view(camera: str, image: Image) -> None:
    if tiles := mosaic_tiles(image):
        entries = ", ".join(f"view{n}: {{crop: {list(box)}}}" for n, box in enumerate(tiles, 1))
        raise InputError(
            f'camera "{camera}" shows a mosaic of {len(tiles)} views; make each a camera, with a '
            f'room file of "cameras: {{{entries}}}". If it is one view, give it a crop of all of it'
        )


def unfrozen_crops(
    extractors: Mapping[str, HeadExtractor], frames: Iterable[Frame]
) -> Iterator[HeadCrops]:
    """Yields the crops of all frames but those that only repeat an earlier one."""
    for frame in frames:
        with suppress(FrozenError):
            yield extractors[frame.camera].extract(frame)
