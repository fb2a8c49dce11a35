"""Checks that a camera's images are one live, fixed view, by comparing them with their past."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.geometry.lens import Lens
from headpose_ros.imaging.likeness import (
    CHANGE_LEVELS,
    MOVING_SHARE,
    changed_share,
    detail,
    thumbnail,
)

STILL_LEVELS, STRAY_PIXELS, CLOCK_ROWS = 5, 4, 0.12
"""A picture repeats if hardly a pixel differs by more than these levels. This share at its top and
bottom is left out, where a printed clock may run on."""
DOUBLED_S = 0.3
"""For so long, a repeat only pads the frame rate."""
UPHEAVAL_SHARE, CHECK_S = 0.3, 1.0
"""The background is compared this often, and at once if this share of the picture changes."""
MAX_POINTS, MIN_POINTS, HELD_SHARE = 80, 15, 0.5
"""Corners of the background. New ones are taken when less than this share of them moves as one,
and half of that still shows the same view."""
LEAST_TURN, MAX_TURN = np.radians([1, 30])
"""Under the first, it may be the estimate that wavers. Beyond the second, it is another view."""


class Repeats:
    """Notices a picture that stops dead amid motion. A still room never began that way."""

    def __init__(self) -> None:
        self._last: Array | None = None
        """The last image that was no repeat."""
        self._changes: deque[float] = deque([0.0, 0.0], maxlen=2)
        """The share that changed in each of the last images that did not repeat."""
        self.frozen_s = 0.0

    def add(self, small: Array, elapsed_s: float) -> float:
        """Returns the share of the thumbnail that has changed."""
        last = small if self._last is None else self._last
        margin = round(CLOCK_ROWS * len(small))
        rows, change = slice(margin, len(small) - margin), changed_share(last, small)
        # A codec's key frame redraws a frozen picture slightly, so it takes more to end a freeze.
        levels = CHANGE_LEVELS if self.frozen_s > DOUBLED_S else STILL_LEVELS
        was_moving = min(self._changes) > MOVING_SHARE
        if (
            was_moving
            and changed_share(last[rows], small[rows], levels) * small.size < STRAY_PIXELS
        ):
            self.frozen_s += elapsed_s
        else:
            self.frozen_s, self._last = 0.0, small
            self._changes.append(change * (change < UPHEAVAL_SHARE))
        return change


@dataclass(frozen=True, eq=False)
class _Reference:
    picture: Array
    points: Array
    turn: Array
    """From the optical frame of its time to the first one."""


class Steadiness:
    """Tells a freeze, a cut and a turn of one camera."""

    def __init__(self, lens: Lens) -> None:
        self._lens, self._repeats = lens, Repeats()
        self._reference: _Reference | None = None
        self._small: Array = np.zeros((0, 0))
        self._waited_s, self._change = math.inf, 0.0
        self._shift = np.zeros(2)
        """Of the reference's corners, at the last comparison."""
        self.shot = 0
        """Counts the cuts."""
        self.turn = self._exact_turn = np.eye(3)
        """From the present optical frame to that in which this shot began."""

    @property
    def frozen_s(self) -> float:
        return self._repeats.frozen_s

    def add(self, image: Image, elapsed_s: float) -> None:
        self._small = thumbnail(image)
        change, self._waited_s = (
            self._repeats.add(self._small, elapsed_s),
            self._waited_s + elapsed_s,
        )
        is_sudden = change > UPHEAVAL_SHARE > 2 * self._change and elapsed_s < CHECK_S
        self._change = change
        if self._reference and (is_sudden or self._waited_s >= CHECK_S):
            self._waited_s = 0.0
            self._compare(self._reference, is_sudden)

    def keep_background(self, without_people: Callable[[Array], Array]) -> None:
        """Takes this image to compare later ones with, if there is none."""
        if self._reference is None and self._waited_s >= CHECK_S:
            self._waited_s, picture = 0.0, _flattened(self._small)
            mask = without_people(np.full_like(picture, 255))
            points = cv2.goodFeaturesToTrack(picture, MAX_POINTS, 0.05, 6, mask=mask)
            if points is not None and len(points) >= MIN_POINTS:
                self._reference = _Reference(picture, points, self._exact_turn)
                self._shift = np.zeros(2)

    def _compare(self, reference: _Reference, is_sudden: bool) -> None:
        picture = _flattened(self._small)
        then, now = _held_points(reference, picture, self._shift)
        if len(then) < HELD_SHARE * len(reference.points):
            pair = [side.astype(np.float32) - 128 for side in (reference.picture, picture)]
            shift = np.array(cv2.phaseCorrelate(pair[0], pair[1])[0])
            then, now = max(
                (then, now), _held_points(reference, picture, shift), key=lambda p: len(p[0])
            )
        share = len(then) / len(reference.points)
        if len(then) >= MIN_POINTS and share >= HELD_SHARE / 2:
            self._shift = np.median(now - then, axis=0)
            self._note_turn(reference.turn @ self._rotation(then, now))
        elif is_sudden and picture.std() > reference.picture.std() / 2:  # or the light has gone out
            self._begin_shot()
        if share < HELD_SHARE or is_sudden:
            self._reference, self._waited_s = None, math.inf

    def _note_turn(self, turn: Array) -> None:
        self._exact_turn = turn
        if angle_of(turn) > MAX_TURN:
            self._begin_shot()
        elif angle_of(turn @ self.turn.T) > LEAST_TURN:
            self.turn = turn

    def _begin_shot(self) -> None:
        self.shot += 1
        self.turn = self._exact_turn = np.eye(3)
        self._reference, self._waited_s = None, math.inf

    def _rotation(self, then: Array, now: Array) -> Array:
        """Returns the turn that best takes the rays of now to those of then, by Kabsch."""
        lens = self._lens.scaled((self._small.shape[1], self._small.shape[0]))
        old, new = (
            rays / np.linalg.norm(rays, axis=1, keepdims=True)
            for rays in map(lens.rays, (then, now))
        )
        left, _, right = np.linalg.svd(old.T @ new)
        return np.asarray(left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right)


def angle_of(turn: Array) -> float:
    return math.acos(min(1, (np.trace(turn) - 1) / 2))


def _flattened(small: Array) -> Array:
    return np.asarray(128 + 127 * detail(small), np.uint8)


def _held_points(reference: _Reference, picture: Array, shift: Array) -> tuple[Array, Array]:
    """Returns where those corners were and are that have moved as a turning camera moves them."""
    guess = (reference.points + shift).astype(np.float32)
    found, is_found, errors = cv2.calcOpticalFlowPyrLK(
        reference.picture,
        picture,
        reference.points,
        guess,
        winSize=(11, 11),
        maxLevel=1,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    is_alike = (is_found & (errors < reference.picture.std() / 2)).ravel() > 0
    then, now = reference.points[is_alike, 0], found[is_alike, 0]
    if len(then) < MIN_POINTS:
        return then[:0], now[:0]
    is_held = cv2.findHomography(then, now, cv2.RANSAC, 1.0, maxIters=100)[1].ravel() > 0
    return then[is_held], now[is_held]
