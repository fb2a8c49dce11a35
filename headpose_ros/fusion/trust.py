"""Notices a camera that has been bumped: it sees heads, but not where the others see them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from headpose_ros.fusion.candidate import Candidate
from headpose_ros.observations import SECOND, HeadViews
from headpose_ros.views.instants import Instant

CHECK_NS = SECOND // 3
MEMORY_CHECKS = 30
"""The evidence fades over this many checks at which there was something to compare."""
MIN_EVIDENCE = 10
CONVINCING = 0.7
"""The least probability of a head that is compared."""
MISS_M = 0.2
DISTRUST, TRUST_AGAIN = 0.7, 0.3
"""Shares of a camera's heads that miss."""


@dataclass
class _Tally:
    compared: float = 0.0
    missed: float = 0.0


class Trust:
    """Notices a camera whose heads miss those on which two or more others agree."""

    def __init__(self) -> None:
        self.distrusted: set[str] = set()
        self._tallies: dict[str, _Tally] = {}
        self._checked_ns = -math.inf

    def filtered(self, instant: Instant) -> Instant:
        trusted = [v for v in instant.views if v.viewpoint.camera not in self.distrusted]
        # With fewer than two others nothing could ever clear a camera, so all are heard.
        return replace(instant, views=trusted) if len(trusted) >= 2 else instant

    def check(self, instant: Instant, people: Sequence[Candidate]) -> None:
        if abs(instant.stamp_ns - self._checked_ns) >= CHECK_NS:
            self._checked_ns = instant.stamp_ns
            for views in instant.views:
                self._check_camera(views, people)

    def _check_camera(self, views: HeadViews, people: Sequence[Candidate]) -> None:
        viewpoint, camera = views.viewpoint, views.viewpoint.camera
        rays = [v.sighting.ray for v in views.heads if v.sighting.probability >= CONVINCING]
        places = [
            person.motion.position for person in people if len(person.rays.keys() - {camera}) >= 2
        ]
        compared = min(len(rays), sum(map(viewpoint.sees, places)))
        if not compared:
            return
        offsets = np.array(places) - viewpoint.position
        misses = np.linalg.norm(np.cross(np.array(rays)[:, None], offsets), axis=2)
        tally, kept = self._tallies.setdefault(camera, _Tally()), 1 - 1 / MEMORY_CHECKS
        hits = min(compared, int((misses.min(axis=1) < MISS_M).sum()))
        tally.compared = kept * tally.compared + 1
        tally.missed = kept * tally.missed + 1 - hits / compared
        if tally.compared >= MIN_EVIDENCE and tally.missed > DISTRUST * tally.compared:
            self.distrusted.add(camera)
        elif tally.missed < TRUST_AGAIN * tally.compared:
            self.distrusted.discard(camera)
