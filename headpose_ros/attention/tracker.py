"""The fourth stage: everyone's pose in, what they attend to out."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from headpose_ros.arrays import Array
from headpose_ros.attention.episodes import Episodes, Look
from headpose_ros.attention.faces import face_chances
from headpose_ros.attention.gaze import HeadHistory
from headpose_ros.attention.things import Things
from headpose_ros.errors import InputError
from headpose_ros.observations import (
    SECOND,
    Attention,
    Correction,
    Episode,
    HeadAttention,
    HeadPose,
    HeadPoses,
)
from headpose_ros.room.pictured_targets import as_levelled
from headpose_ros.room.target_entries import targets_of
from headpose_ros.room.targets import ELSEWHERE, Target, person_target
from headpose_ros.settings import MIN_CONFIDENCE

NOISY_STD = math.radians(2.5)
"""From this doubt about yaw on, a look that has begun counts double."""
MEMORY_NS = 2 * SECOND
"""Outlasts the time for which fusion follows an unseen person."""
Targets = Iterable[Target] | Mapping[str, Any]
"""A room's, or a dictionary as the room file has."""


class AttentionTracker:
    """Tells from everyone's head poses what each person attends to."""

    def __init__(self, targets: Targets = (), min_confidence: float = MIN_CONFIDENCE) -> None:
        """A look counts for an episode from the probability `min_confidence` on."""
        self._min_confidence, self._episodes = min_confidence, Episodes()
        self._histories: dict[int, tuple[int, HeadHistory]] = {}
        self._stamp_ns: int | None = None
        self._level: Correction | None = None
        self.set_targets(targets)

    def set_targets(self, targets: Targets) -> None:
        """Replaces the things to look at. Episodes of those that are gone end by themselves."""
        given = targets_of(targets, "targets") if isinstance(targets, Mapping) else tuple(targets)
        if unplaced := [t.name for t in given if t.pixels and t.corners is None]:
            raise InputError(
                f'target "{unplaced[0]}": pixels need their camera; '
                "give room.with_targets(...).placed_targets"
            )
        self._given, self.targets = given, tuple(as_levelled(t, self._level) for t in given)
        self._things = Things([target for target in self.targets if target.corners is not None])

    def add(
        self, poses: HeadPoses, tf_positions: Mapping[str, ArrayLike] | None = None
    ) -> Attention:
        """Returns everyone's attention at the instant of `poses`.

        `tf_positions` has the room position of each TF frame that is a target, if known.
        """
        events = self._forget(poses.stamp_ns)
        if poses.level is not self._level:
            self._level = poses.level
            self.set_targets(self._given)

        # What there is to look at, besides the things that stay in place.
        moving = (t.placed(tf_positions or {}) for t in self.targets if t.corners is None)
        points = {thing.name: thing.corners[0] for thing in moving if thing.corners is not None}
        names = [*self._things.names, *points, *(person_target(h.person) for h in poses.heads)]

        # How likely each person looks at each of those, and what that says for long enough.
        table = self._chances(poses, np.reshape(list(points.values()), (-1, 3)))
        running = self._episodes.targets()
        looks = {
            head.person: self._look(head, running.get(head.person), names, chances)
            for head, chances in zip(poses.heads, table, strict=True)
        }
        events += self._episodes.update(poses.stamp_ns, looks)
        steady = self._episodes.targets()
        heads = [
            _attention_of(head, names, chances, steady.get(head.person, ELSEWHERE))
            for head, chances in zip(poses.heads, table, strict=True)
        ]
        return Attention(poses.stamp_ns, tuple(heads), tuple(events))

    def flush(self) -> list[Episode]:
        """At the end of a recording, ends the episodes that are running."""
        return self._episodes.flush()

    def _look(self, head: HeadPose, last: str | None, names: list[str], chances: Array) -> Look:
        """A look that has begun is harder to end than to begin, so noise does neither."""
        held = chances.copy()
        if last in names:
            held[names.index(last)] *= 1 + (
                min(1, head.yaw_std / NOISY_STD) if head.yaw_std > 0 else 0
            )
        best = int(held.argmax())
        if held[best] < max(self._min_confidence, 1e-9):
            return Look(ELSEWHERE, 0.0)
        return Look(names[best], float(chances[best]))

    def _chances(self, poses: HeadPoses, points: Array) -> Array:
        """Returns people × (things, points and people)."""
        gazes = []
        for head in poses.heads:
            last_ns, history = self._histories.get(head.person) or (poses.stamp_ns, HeadHistory())
            history.add(head, (poses.stamp_ns - last_ns) / SECOND)
            self._histories[head.person] = poses.stamp_ns, history
            gazes.append(history.gaze(head))
        if not gazes:
            return np.zeros((0, 0))
        eyes = np.array([head.position for head in poses.heads])
        things = self._things.chances(eyes, gazes, points)
        # A thing that the gaze is aimed at explains it, and leaves a face the rest.
        rest = 1 - things.max(axis=1, keepdims=True, initial=0)
        return np.hstack([things, rest * face_chances(poses.heads, gazes)])

    def _forget(self, stamp_ns: int) -> list[Episode]:
        """Forgets those who have left, and everything after a jump in time or a long silence."""
        last_ns, self._stamp_ns = self._stamp_ns, stamp_ns
        self._histories = {
            person: known
            for person, known in self._histories.items()
            if 0 <= stamp_ns - known[0] <= MEMORY_NS
        }
        has_jumped = last_ns is not None and not 0 <= stamp_ns - last_ns <= MEMORY_NS
        return self.flush() if has_jumped else []


def _attention_of(
    head: HeadPose, names: Sequence[str], chances: Array, target: str
) -> HeadAttention:
    """Targets in one direction share the look, if together they would have more than all."""
    total = float(chances.sum())
    probabilities = dict(zip(names, (chances / max(1, total)).tolist(), strict=True))
    del probabilities[person_target(head.person)]
    probabilities[ELSEWHERE] = max(0, 1 - total)
    return HeadAttention(head.person, probabilities, target, head.face_camera)
