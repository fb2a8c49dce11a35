"""The fourth stage: everyone's pose in, what they attend to out."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from numpy.typing import ArrayLike

from headpose_ros.attention.episodes import Episodes
from headpose_ros.attention.focus import Focus
from headpose_ros.observations import SECOND, Attention, Episode, HeadAttention, HeadPoses
from headpose_ros.room.targets import ELSEWHERE, Target, person_target, spots_at

MEMORY_NS = 2 * SECOND
"""Outlasts the time for which fusion follows an unseen person."""


class AttentionTracker:
    """Tells from everyone's head poses what each person attends to."""

    def __init__(self, targets: Iterable[Target] = ()) -> None:
        self._targets = tuple(targets)
        self._episodes = Episodes()
        self._foci: dict[int, tuple[int, Focus]] = {}
        self._stamp_ns: int | None = None

    def add(
        self, poses: HeadPoses, tf_positions: Mapping[str, ArrayLike] | None = None
    ) -> Attention:
        """Returns everyone's attention at the instant of `poses`.

        `tf_positions` has the room position of each TF frame that is a target, if known.
        """
        events = self._forget(poses.stamp_ns)

        # What there is to look at.
        things = (target.placed(tf_positions or {}) for target in self._targets)
        spots = {thing.name: thing.spots for thing in things if len(thing.spots)}
        spots |= {person_target(head.person): spots_at(head.position) for head in poses.heads}

        # How likely each person looks at each of those.
        heads = []
        for head in poses.heads:
            others = {n: s for n, s in spots.items() if n != person_target(head.person)}
            _, focus = self._foci.get(head.person) or (0, Focus())
            self._foci[head.person] = (poses.stamp_ns, focus)
            chances = focus.update(poses.stamp_ns, head, others)
            heads.append(HeadAttention(head.person, chances, ELSEWHERE, head.face_camera))

        # What has held for long enough to count.
        likeliest = {head.person: head.likeliest for head in heads}
        lateness_s = {person: self._foci[person][1].look.lateness_s() for person in likeliest}
        events += self._episodes.update(poses.stamp_ns, likeliest, lateness_s)
        steady = self._episodes.targets()
        heads = [replace(head, target=steady.get(head.person, ELSEWHERE)) for head in heads]
        return Attention(poses.stamp_ns, tuple(heads), tuple(events))

    def flush(self) -> list[Episode]:
        """At the end of a recording, ends the episodes that are running."""
        return self._episodes.flush()

    def _forget(self, stamp_ns: int) -> list[Episode]:
        """Forgets those who have left, and everything after a jump in time or a long silence."""
        last_ns, self._stamp_ns = self._stamp_ns, stamp_ns
        self._foci = {p: f for p, f in self._foci.items() if 0 <= stamp_ns - f[0] <= MEMORY_NS}
        has_jumped = last_ns is not None and not 0 <= stamp_ns - last_ns <= MEMORY_NS
        return self.flush() if has_jumped else []
