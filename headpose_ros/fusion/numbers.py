"""Gives people their numbers, and gives a number back to whoever returns."""

from collections.abc import Sequence

import numpy as np

from headpose_ros.fusion.candidate import Candidate
from headpose_ros.views.rays import squared_distance

RETURN_LOG_ODDS = -0.5
"""That a newcomer is one particular absent person, and not a stranger."""
DRESSED_ALIKE = 0.3
"""The share of strangers who look like someone else in the room."""
STRAY_M, WALK_M_PER_S, ROOM_M = 0.3, 0.8, 3.0
OVERLAP_S = 0.3
"""Two who were believed for longer at the same time are not one."""
MAX_ABSENT = 256


class Numbers:
    """Remembers the people who are out of sight, for `remember_s`."""

    def __init__(self, remember_s: float) -> None:
        self._remember_s = remember_s
        self.absent: list[Candidate] = []
        self.next = 0

    def wait(self, elapsed_s: float) -> None:
        for person in self.absent:
            person.wait(elapsed_s)
        self.absent = [p for p in self.absent[-MAX_ABSENT:] if p.unseen_s <= self._remember_s]

    def new(self) -> int:
        self.next += 1
        return self.next - 1

    def earlier_self(
        self, newcomer: Candidate, present: Sequence[Candidate]
    ) -> tuple[Candidate | None, float]:
        """Returns who of those that went before is likeliest to be the newcomer, and how likely."""
        known = [p for p in [*self.absent, *present] if p.is_person and p is not newcomer]
        since_s = newcomer.believed_s - OVERLAP_S if newcomer.is_person else -np.inf
        gone = [
            i for i, p in enumerate(known) if not (p.rays and p.exists) and p.unseen_s > since_s
        ]
        if not gone:
            return None, 0.0
        likeness = np.array([newcomer.wardrobe.likeness(person.wardrobe) for person in known])
        returns = [RETURN_LOG_ODDS + likeness[i] + _nearness(known[i], newcomer) for i in gone]
        best = int(np.argmax(returns))
        lookalikes = np.delete(likeness, gone[best])
        stranger = max(1, DRESSED_ALIKE * np.exp(lookalikes).sum())
        return known[gone[best]], float(np.exp(returns[best]) / (np.exp(returns).sum() + stranger))


def _nearness(gone: Candidate, newcomer: Candidate) -> float:
    """Returns the log odds by place. They are 0 once there was time to get anywhere."""
    sigma = STRAY_M + WALK_M_PER_S * gone.unseen_s
    covariance = gone.motion.covariance + newcomer.motion.covariance + sigma**2 * np.eye(3)
    gap = squared_distance(newcomer.motion.position - gone.motion.position, covariance)
    return float(2 * np.log(max(1, ROOM_M / sigma)) - gap / 2)
