"""Nods and shakes: quick turns there and back about one axis."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from headpose_ros.geometry import angles
from headpose_ros.observations import SECOND, Episode, EpisodeKind, HeadPose, HeadPoses

SWING_NS = 9 * SECOND // 20
"""The longest that a head takes to a turning point, and back."""
PAUSE_NS = 7 * SECOND // 10
"""Turning points that are closer belong to one gesture."""
LEAST_SWING, SWING_PER_JITTER, JITTER_S = math.radians(4), 5.5, 10.0
"""A swing is at least this large, and stands out from the usual jitter of this head's readings."""
SWING_PER_STD = 3.0
"""And from what the networks' errors can do, which last for several frames."""
STEADY_STD = math.radians(2)
"""Even the clearest head has this doubt. It is of an offset, which hides no swing."""
FIRST_COUNT = 10
"""A newcomer counts as steady, with the weight of so many samples."""
BALANCE, PURITY = 0.25, 0.7
"""The least of the longer leg in the shorter, and the most that the other axis may move by it."""
AXES: dict[EpisodeKind, tuple[int, int]] = {"shake": (1, 2), "nod": (2, 1)}
"""Each kind's field of a `_Sample`, and its least turning points. One to the side is a glance."""


class _Sample(NamedTuple):
    stamp_ns: int
    yaw: float
    """Unwrapped."""
    tilt: float
    yaw_std: float


class _Beat(NamedTuple):
    """Holds a turning point, with the times between which the head swings through it."""

    stamp_ns: int
    start_ns: int
    end_ns: int
    side: int
    clarity: float
    """Its size over the least."""


@dataclass
class _Head:
    person: int
    samples: deque[_Sample] = field(default_factory=deque)
    pending: int = 0
    """How many of the last samples have yet to be tried as turning points."""
    jitter: float = 0.0
    count: int = FIRST_COUNT
    beats: dict[EpisodeKind, list[_Beat]] = field(default_factory=lambda: {k: [] for k in AXES})

    def add(self, stamp_ns: int, head: HeadPose) -> None:
        samples, yaw, tilt = self.samples, head.seen_yaw, head.seen_tilt
        if samples:
            yaw = samples[-1].yaw + angles.wrap(yaw - samples[-1].yaw)
        samples.append(_Sample(stamp_ns, yaw, 0.0 if math.isnan(tilt) else tilt, head.yaw_std))
        self.pending += 1
        if len(samples) > 2:
            # Noise shakes both axes, and a gesture only one.
            bend = min(abs(samples[-3][n] - 2 * samples[-2][n] + samples[-1][n]) for n in (1, 2))
            self.count += 1
            step = max(1 / self.count, (stamp_ns - samples[-2].stamp_ns) / SECOND / JITTER_S)
            self.jitter += step * (bend - self.jitter)

    def finished(self, now_ns: float) -> list[Episode]:
        """Returns the gestures that can no longer go on."""
        samples = self.samples
        while self.pending and samples[-self.pending].stamp_ns + SWING_NS <= now_ns:
            self._try(len(samples) - self.pending)
            self.pending -= 1
        while len(samples) > self.pending and samples[0].stamp_ns < now_ns - 3 * SWING_NS:
            samples.popleft()
        ended = []
        for kind, beats in self.beats.items():
            if beats and beats[-1].stamp_ns + PAUSE_NS + SWING_NS <= now_ns:
                ended += self._gesture(kind)
        return ended

    def _try(self, index: int) -> None:
        middle = self.samples[index]
        near = [s for s in self.samples if abs(s.stamp_ns - middle.stamp_ns) <= SWING_NS]
        flicker = math.sqrt(max(0, max(s.yaw_std for s in near) ** 2 - STEADY_STD**2))
        least = max(LEAST_SWING, SWING_PER_JITTER * self.jitter, SWING_PER_STD * flicker)
        at = near.index(middle)
        for kind, (axis, _) in AXES.items():
            if not 0 < at < len(near) - 1:
                return
            rise, fall = (middle[axis] - near[at + way][axis] for way in (-1, 1))
            if not rise or rise * fall < 0:
                continue
            side = 1 if rise > 0 else -1
            legs = [_leg(middle, way, axis, side) for way in (near[:at][::-1], near[at + 1 :])]
            (shorter, _), (longer, _) = sorted(legs)
            others = [s[3 - axis] for s in near if legs[0][1] <= s.stamp_ns <= legs[1][1]]
            if (
                shorter > max(least, BALANCE * longer)
                and max(others) - min(others) < PURITY * longer
            ):
                beats = self.beats[kind]
                if not beats or beats[-1].side != side:
                    beats.append(
                        _Beat(middle.stamp_ns, legs[0][1], legs[1][1], side, shorter / least)
                    )

    def _gesture(self, kind: EpisodeKind) -> list[Episode]:
        beats, self.beats[kind] = self.beats[kind], []
        if len(beats) < AXES[kind][1]:
            return []
        confidence = 1 - 0.5 ** sum(beat.clarity for beat in beats)
        return [Episode(kind, (self.person,), "", beats[0].start_ns, beats[-1].end_ns, confidence)]


def _leg(middle: _Sample, outwards: list[_Sample], axis: int, side: int) -> tuple[float, int]:
    """Returns how far and until when a head falls away, before it passes the middle again."""
    deepest = 0.0, middle.stamp_ns
    for sample in outwards:
        if (drop := side * (middle[axis] - sample[axis])) < 0:
            break
        if drop > deepest[0]:
            deepest = drop, sample.stamp_ns
    return deepest


class GestureTracker:
    """Finds nods and shakes in everyone's head poses, as they were before any smoothing."""

    def __init__(self) -> None:
        self._heads: dict[int, _Head] = {}

    def add(self, poses: HeadPoses) -> list[Episode]:
        """Returns the gestures that have ended, about a second after their last swing."""
        now_ns, ended = poses.stamp_ns, []
        for person, known in list(self._heads.items()):
            if not 0 <= now_ns - known.samples[-1].stamp_ns <= SWING_NS:
                ended += self._heads.pop(person).finished(math.inf)
        for head in filter(_is_seen, poses.heads):
            known = self._heads.setdefault(head.person, _Head(head.person))
            known.add(now_ns, head)
            ended += known.finished(now_ns)
        return ended

    def flush(self) -> list[Episode]:
        heads, self._heads = self._heads.values(), {}
        return [gesture for head in heads for gesture in head.finished(math.inf)]


def _is_seen(head: HeadPose) -> bool:
    return not math.isnan(head.seen_yaw)
