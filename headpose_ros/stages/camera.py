"""The stages that each camera needs, with what they notice about its images."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimation.estimator import PoseEstimator
from headpose_ros.extraction.extractor import FrozenError, HeadExtractor
from headpose_ros.extraction.steadiness import angle_of
from headpose_ros.observations import SECOND, Frame, HeadPosition, HeadViews
from headpose_ros.room.feeds import Feed
from headpose_ros.settings import Settings

MAX_NAMED = 8


class Look(NamedTuple):
    """Holds what has come of one image."""

    camera: str
    stamp_ns: int
    views: HeadViews | None
    """None if it only repeats an earlier image."""
    is_frozen: bool = False
    turn: Array | None = None
    """That of a lone camera, if it has changed."""


class CameraStage:
    """Turns one camera's images into views."""

    def __init__(self, feed: Feed, settings: Settings, is_alone: bool) -> None:
        self._extractor = HeadExtractor(feed, settings, is_alone)
        self._estimator, self._turn = PoseEstimator(settings), np.eye(3)

    def look(self, frame: Frame, given: Sequence[HeadPosition] | None) -> Look:
        try:
            views = self._estimator.estimate(self._extractor.extract(frame, given))
        except FrozenError as error:
            return Look(frame.camera, frame.stamp_ns, None, error.has_lasted)
        last, self._turn = self._turn, self._extractor.turn
        turn = None if np.array_equal(last, self._turn) else self._turn
        return Look(frame.camera, frame.stamp_ns, views, turn=turn)


class Incidents:
    """Keeps when each camera froze or was cut, and how far it turned."""

    def __init__(self) -> None:
        self._last: dict[str, Look] = {}
        self._shots: dict[str, int] = defaultdict(int)
        self._moved_ns: dict[str, int] = {}
        self._stamps_ns: dict[tuple[str, str], list[int]] = defaultdict(list)
        self.turns: dict[int, Array] = {}
        """Of a lone camera, by the stamp from which each holds."""

    def note(self, look: Look) -> None:
        camera, last = look.camera, self._last.get(look.camera)
        if look.is_frozen and last and not last.is_frozen:
            said = "it is frozen on one image from {}, and its repeats give no poses"
            self._stamps_ns[camera, said].append(self._moved_ns[camera])
        if look.views:
            self._moved_ns[camera] = look.stamp_ns
            if look.views.viewpoint.shot > self._shots[camera]:
                self._shots[camera] = look.views.viewpoint.shot
                said = "it is cut to another view at {}, and nobody is followed across a cut"
                self._stamps_ns[camera, said].append(look.stamp_ns)
        if look.turn is not None:
            self.turns[look.stamp_ns] = look.turn
        self._last[camera] = look._replace(views=None)

    def remarks(self, first_stamp_ns: int) -> list[str]:
        remarks = []
        for (camera, said), stamps_ns in self._stamps_ns.items():
            times = [f"{(ns - first_stamp_ns) / SECOND:.1f} s" for ns in stamps_ns[:MAX_NAMED]]
            more = f" and {len(stamps_ns) - MAX_NAMED} more times" * (len(stamps_ns) > MAX_NAMED)
            remarks.append(f'camera "{camera}": {said.format(", ".join(times) + more)}')
        if turned := math.degrees(max(map(angle_of, self.turns.values()), default=0)):
            said = f"it has turned by up to {turned:.0f}°, which is followed by its background"
            remarks += [f'camera "{camera}": {said}' for camera in self._last]
        return remarks
