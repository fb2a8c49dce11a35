"""Follows heads through one camera's images."""

import math
from collections import deque
from dataclasses import dataclass, field
from itertools import count
from statistics import fmean

import cv2
import numpy as np
from scipy.special import expit, logit

from headpose_ros.arrays import Array
from headpose_ros.extraction.finder import SAME_HEAD, Detection, Finder, distinct
from headpose_ros.extraction.foreground import Foreground
from headpose_ros.extraction.pyramid import Pyramid, Window
from headpose_ros.extraction.sweep import Sweep
from headpose_ros.extraction.verifier import Verifier, body_window
from headpose_ros.geometry.assignment import assign
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.head import HEAD_HEIGHT_M

WINDOW_PX, WINDOW_HEAD_PX = 48, 19
"""A close look shows a head at a size at which the finder is sure, and little else."""
MIN_HEAD_PX = 8
"""Below this, any speck looks like a head when it is enlarged."""
MAX_GAP_S = 0.6
"""A head unseen for longer is lost, and after such a gap between images all of it is searched."""
RELIT_S = 1.5
"""When the light changes, all of the image is searched too, but at most this often."""
MAX_JUMP = 1.0
"""How far a head can be from where it was expected, in head heights."""
BELIEVED, ABANDONED = 0.2, 0.1
"""The probability at which a track starts, and the running mean at which it ends. Both are low,
since fusion knows better than one camera. What has never stirred needs twice as much."""
LIKELY = 0.6
FINDER_WEIGHT, VERIFIER_WEIGHT, PRIOR_LOG_ODDS = 0.19, 0.55, -0.08
"""Join the two networks' log odds. `python -m benchmarks verifier_weights` fits them."""
VERIFY_S, VERIFY_AGAIN_S = 0.25, 2.0
"""How often the verifier is asked, and how often about what it is sure of or has not moved."""
SURE_LOG_ODDS, MOVED_HEADS, SURPRISE_LOG_ODDS = 4.0, 0.25, 2.0
VERDICTS_KEPT = 4
STIRRED_SHARE, STIRRED_HEADS = 0.3, 0.6
"""A head has stirred when it is foreground, and new or this far from where it was first seen."""
SIZE_TOLERANCE = 1.5
"""A head may be this much smaller than usual before its depth puts it under the floor."""
BODY_LENGTH, BODY_WIDTH = 6.0, 2.2
"""In head heights: the foreground below a known head that is nobody new."""
MAX_CANDIDATES = 64
"""Bounds the work in one frame, whatever it shows."""


@dataclass(eq=False)
class Track:
    """One head, or what may be one, as a camera follows it."""

    number: int
    head: Detection
    axes: Array
    """Steps in the image to the right and down in the room, of about one pixel each."""
    velocity: Array = field(default_factory=lambda: np.zeros(2))
    unseen_s: float = 0.0
    first: Detection | None = None
    has_stirred: bool = False
    probability: float = 0.0
    """A running mean of both networks' opinion."""
    verdicts: deque[float] = field(default_factory=lambda: deque(maxlen=VERDICTS_KEPT))
    """The verifier's latest log odds."""
    verified: Detection | None = None
    unverified_s: float = math.inf

    @property
    def promise(self) -> float:
        return self.probability if self.has_stirred else self.probability / 2

    def expected(self) -> Detection:
        centre = self.head.centre + self.velocity * self.unseen_s
        return Detection(centre, self.head.height, self.head.probability)

    def close_look(self) -> Window:
        axes = self.axes * self.head.height / WINDOW_HEAD_PX
        return Window(self.expected().centre, axes, WINDOW_PX)

    def follow(self, head: Detection, foreground: Foreground) -> None:
        if self.unseen_s > 0:
            seen_velocity = (head.centre - self.head.centre) / self.unseen_s
            self.velocity += 0.6 * (seen_velocity - self.velocity)
        if not self.has_stirred and (self.first is None or head.gap_to(self.first) > STIRRED_HEADS):
            self.has_stirred = foreground.share(head.centre, head.height / 3) > STIRRED_SHARE
        self.first = self.first or head
        self.unverified_s += self.unseen_s
        self.head, self.unseen_s = head, 0.0

    def _is_settled(self) -> bool:
        """Tells whether the verifier would only repeat itself."""
        if self.verified is None:
            return False
        latest = self.verdicts[-1]
        if abs(latest - fmean(self.verdicts)) > SURPRISE_LOG_ODDS:
            return False
        is_in_place = len(self.verdicts) > 1 and self.head.gap_to(self.verified) < MOVED_HEADS
        return latest > SURE_LOG_ODDS or is_in_place

    def weigh(self, verifier: Verifier, pyramid: Pyramid) -> None:
        """Updates the probability after a sighting, and asks the verifier if that is due."""
        if self.unverified_s >= (VERIFY_AGAIN_S if self._is_settled() else VERIFY_S):
            window = body_window(self.head.centre, self.head.height, self.axes)
            self.verdicts.append(verifier.log_odds(pyramid, window))
            self.verified, self.unverified_s = self.head, 0.0
        probability = float(expit(joint_log_odds(self.head.probability, fmean(self.verdicts))))
        self.probability += (0.3 if self.probability else 1) * (probability - self.probability)


def joint_log_odds(found_probability: float, verified_log_odds: float) -> float:
    found_log_odds = float(logit(min(found_probability, 0.999)))
    return FINDER_WEIGHT * found_log_odds + VERIFIER_WEIGHT * verified_log_odds + PRIOR_LOG_ODDS


class CameraTracker:
    """Keeps the tracks of one camera."""

    def __init__(
        self, camera: Camera, finder: Finder, verifier: Verifier, foreground: Foreground
    ) -> None:
        self._camera, self._foreground = camera, foreground
        self._finder, self._verifier = finder, verifier
        self._sweep = Sweep(camera)
        self._tracks: list[Track] = []
        self._rejected: list[Track] = []
        """What the verifier has lately refused is not shown to it again."""
        self._numbers, self._swept_s = count(), 0.0

    def update(self, pyramid: Pyramid, elapsed_s: float) -> list[Track]:
        """Returns the tracks that are seen in this image."""
        for track in self._tracks + self._rejected:
            track.unseen_s += elapsed_s
        self._rejected = [track for track in self._rejected if track.unseen_s < VERIFY_AGAIN_S]
        self._tracks = [
            track
            for track in self._tracks
            if track.unseen_s <= MAX_GAP_S and track.promise >= ABANDONED
        ]

        # Look closely where heads are expected.
        self._look_closely(pyramid, self._tracks, others=[])
        self._end_merged()

        # Search a little of the rest, and look closely at what turns up there.
        self._swept_s += elapsed_s
        is_relit = self._foreground.has_started_anew and self._swept_s > RELIT_S
        if elapsed_s > MAX_GAP_S or is_relit:
            self._swept_s = 0.0
            tiles = self._sweep.everything()
        else:
            tiles = self._sweep.most_urgent(elapsed_s, self._unexplained(), self._foreground.scale)
        marks = [head for tile in tiles for head in self._finder.find(pyramid, [tile])[0]]
        suspects = self._suspects(marks)
        self._look_closely(pyramid, suspects, others=self._seen())
        for suspect in sorted(suspects, key=lambda track: -track.probability):
            self._admit(suspect)
        return self._seen()

    def _admit(self, suspect: Track) -> None:
        """Starts a track, unless one that is about as probable has the place."""
        rivals = [track for track in self._seen() if suspect.head.gap_to(track.head) < SAME_HEAD]
        least = max((rival.probability + BELIEVED for rival in rivals), default=0)
        if suspect.promise >= BELIEVED and suspect.probability >= least:
            self._tracks = [track for track in self._tracks if track not in rivals] + [suspect]
        elif suspect.verified and suspect.promise < ABANDONED:
            self._rejected.append(suspect)

    def _seen(self) -> list[Track]:
        return [track for track in self._tracks if track.unseen_s == 0]

    def _look_closely(self, pyramid: Pyramid, tracks: list[Track], others: list[Track]) -> None:
        """Moves tracks onto the heads around them, one each."""
        expected = [track.expected() for track in tracks]
        marks = self._finder.find(pyramid, [track.close_look() for track in tracks])
        near = [
            (gap, head)
            for aim, heads in zip(expected, marks, strict=True)
            for head in heads
            if (gap := head.gap_to(aim)) < MAX_JUMP and self._could_be_seen(head)
        ]
        # Where two windows show one head, that which has it nearer the middle saw it better.
        near.sort(key=lambda pair: pair[0])
        heads = distinct([head for _, head in near], known=[track.head for track in others])
        costs = np.array([[_cost(aim, head) for head in heads] for aim in expected])
        costs = costs.reshape(len(tracks), len(heads))
        for row, column in assign(costs, costs < MAX_JUMP, MAX_JUMP):
            tracks[row].follow(heads[column], self._foreground)
            tracks[row].weigh(self._verifier, pyramid)

    def _end_merged(self) -> None:
        """When one head vanishes into another, the one still seen may be either person."""
        for lost in [track for track in self._tracks if track.unseen_s > 0]:
            into = [s for s in self._seen() if _cost(lost.expected(), s.head) < 1.5 * SAME_HEAD]
            if into:
                self._tracks.remove(lost)
            if lost.probability > LIKELY:
                for seen in into:
                    seen.number = next(self._numbers)

    def _suspects(self, marks: list[Detection]) -> list[Track]:
        marks = sorted(filter(self._could_be_seen, marks), key=lambda head: -head.probability)
        known = [track.head for track in self._seen() + self._rejected]
        heads = distinct(marks[: 8 * MAX_CANDIDATES], known)
        suspects = []
        for head in heads:
            ray = self._camera.ray(head.centre)
            axes = self._camera.upright_axes(ray)
            px_per_radian = np.linalg.norm(axes[:, 1])
            least_depth = HEAD_HEIGHT_M * px_per_radian / head.height / SIZE_TOLERANCE
            is_above_floor = self._camera.position[2] + least_depth * ray[2] > 0
            if is_above_floor or not self._camera.viewpoint.knows_floor:
                suspects.append(Track(next(self._numbers), head, axes / px_per_radian))
        return suspects[: max(0, MAX_CANDIDATES - len(self._tracks))]

    def _could_be_seen(self, head: Detection) -> bool:
        (x, y), (width, height) = head.centre, self._camera.size
        return bool(0 <= x < width and 0 <= y < height and head.height >= MIN_HEAD_PX)

    def _unexplained(self) -> Array:
        """Returns the integral image of the foreground that is no known person."""
        mask, scale = self._foreground.mask // 255, self._foreground.scale
        for track in (track for track in self._seen() if track.probability > LIKELY):
            top, height = track.head.centre * scale, track.head.height * scale
            feet = top + BODY_LENGTH * height * track.axes[:, 1]
            ends = np.array([top, feet]).astype(int).tolist()
            cv2.line(mask, ends[0], ends[1], 0, math.ceil(BODY_WIDTH * height))
        return cv2.integral(mask)


def _cost(expected: Detection, head: Detection) -> float:
    return head.gap_to(expected) + abs(math.log(head.height / expected.height))
