"""Sums up what fusion follows as pieces: stretches in which a candidate is surely one thing."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from headpose_ros.arrays import Array
from headpose_ros.fusion.candidate import Candidate
from headpose_ros.fusion.fuser import Fuser
from headpose_ros.fusion.pictures import breathless_in
from headpose_ros.hindsight.outfit import Outfit
from headpose_ros.observations import SECOND
from headpose_ros.room.space import Space
from headpose_ros.settings import Settings
from headpose_ros.views.instants import Instant

STEP_NS = SECOND
"""A candidate's look is compared this often with what it was, at the same times for everyone."""
MAX_PERIOD_S = 1.0


class Trace(NamedTuple):
    """Holds where a candidate was at one end of a piece."""

    stamp_ns: int
    position: Array
    covariance: Array
    velocity: Array

    @classmethod
    def of(cls, candidate: Candidate, stamp_ns: int) -> "Trace":
        state = candidate.motion.state.copy()
        return cls(stamp_ns, state[:3], candidate.covariance.copy(), state[3:])


@dataclass(eq=False)
class Piece:
    """Holds one stretch of one candidate."""

    key: int
    """Stands for the candidate in its poses."""
    shot: int
    first: Trace
    last: Trace
    is_believed: bool
    """By live fusion, which only marks where its existence may change."""
    seconds: float = 0.0
    evidence: float = 0.0
    """The log odds that it is a person, summed over its seconds."""
    outfit: Outfit = field(default_factory=Outfit)
    still_in: str = ""
    """A camera in which it has been as still as a picture."""

    def add(self, candidate: Candidate, trace: Trace, seconds: float) -> None:
        self.last, self.seconds = trace, self.seconds + seconds
        self.first = self.first._replace(velocity=trace.velocity)  # a newcomer has none yet
        self.evidence += seconds * candidate.evidence
        self.still_in = self.still_in or breathless_in(candidate.rays.values())
        for camera, ray in candidate.rays.items():
            if (look := ray.view.sighting.appearance) is not None and candidate.is_plain_to(camera):
                self.outfit.add(camera, look, seconds)

    def followed_by(self, step: "Piece") -> list["Piece"]:
        """Returns both as one, unless the next step looks like someone else or like nobody."""
        if step.is_believed != self.is_believed or self.outfit.likeness(step.outfit) < 0:
            return [self, step]
        return [
            replace(
                self,
                last=step.last,
                seconds=self.seconds + step.seconds,
                evidence=self.evidence + step.evidence,
                outfit=Outfit(self.outfit, step.outfit),
                still_in=self.still_in or step.still_in,
            )
        ]


class PieceFuser(Fuser):
    """Gives the poses of all candidates, doubtful ones too, and leaves it open who they are."""

    def __init__(self, settings: Settings, space: Space) -> None:
        super().__init__(settings, space)
        self.lives: list[list[Piece]] = []
        """The pieces of each candidate, by its key. The last is its latest step."""
        self.seconds = 0.0
        self._open: dict[Candidate, list[Piece]] = {}
        self._shot = 0

    def _forget_everyone(self) -> None:
        super()._forget_everyone()
        self._shot += 1

    def _reported(self, instant: Instant, dt: float) -> dict[int, Candidate]:
        self.tracker.update(instant, dt)
        self.seconds += min(dt, instant.period_s) if self.lives else 0
        self._open = {c: self._open.get(c) or [] for c in self.tracker.candidates}
        return {self._note(c, instant): c for c in self._open if c.rays}

    def _note(self, candidate: Candidate, instant: Instant) -> int:
        life, trace = self._open[candidate], Trace.of(candidate, instant.stamp_ns)
        is_believed = candidate.log_odds > 0
        if not life:
            life.append(Piece(len(self.lives), self._shot, trace, trace, is_believed))
            self.lives.append(life)
        step = life[-1]
        is_due = step.first.stamp_ns // STEP_NS != instant.stamp_ns // STEP_NS
        if is_due or step.is_believed != is_believed:
            life[-2:] = life[-2].followed_by(step) if life[1:] else life
            life.append(step := Piece(step.key, self._shot, trace, trace, is_believed))
        step.add(candidate, trace, min(instant.period_s, MAX_PERIOD_S))
        return step.key
