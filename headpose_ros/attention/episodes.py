"""Turns who looks at what at each instant into episodes, which no flicker starts or ends."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from headpose_ros.observations import SECOND, Episode, EpisodeKind
from headpose_ros.room.targets import ELSEWHERE, person_of, person_target

STEADY_NS = SECOND // 4
"""An episode starts when it has held for this long, and ends when it has failed for as long."""
Key = tuple[EpisodeKind, tuple[int, ...], str]
"""The kind, the people and the target. Shared attention goes on whoever shares it."""


class Look(NamedTuple):
    """Holds a person's likeliest target at one instant, and its probability."""

    target: str
    probability: float


@dataclass
class _Candidate:
    episode: Episode
    """Has an end while it fails."""
    has_started: bool = False
    instants: int = 0
    total: float = 0.0

    @property
    def so_far(self) -> Episode:
        return replace(self.episode, confidence=self.total / self.instants)


class Episodes:
    """Starts and ends episodes of attention, mutual attention and shared attention."""

    def __init__(self) -> None:
        self._candidates: dict[Key, _Candidate] = {}
        self._stamp_ns = 0

    def update(self, stamp_ns: int, looks: Mapping[int, Look]) -> list[Episode]:
        """Returns the episodes that end at this instant, and then those that start."""
        self._stamp_ns = stamp_ns
        holding = dict(_holding(looks))
        starts = [start for key in holding if (start := self._hold(key, *holding[key]))]
        failing = [key for key in self._candidates if key not in holding]
        return [end for key in failing if (end := self._fail(key))] + starts

    def flush(self) -> list[Episode]:
        """Ends all episodes that are running."""
        running = [c.so_far for c in self._candidates.values() if c.has_started]
        self._candidates = {}
        return [replace(episode, end_ns=episode.end_ns or self._stamp_ns) for episode in running]

    def targets(self) -> dict[int, str]:
        """Returns the target of each person who is in an episode of attention."""
        running = (c.episode for c in self._candidates.values() if c.has_started)
        return {e.people[0]: e.target for e in running if e.kind == "attention"}

    def _hold(self, key: Key, people: tuple[int, ...], probability: float) -> Episode | None:
        if key not in self._candidates:
            self._candidates[key] = _Candidate(Episode(key[0], people, key[2], self._stamp_ns))
        candidate = self._candidates[key]
        candidate.instants += 1
        candidate.total += probability
        if candidate.episode.end_ns is not None:
            candidate.episode = replace(candidate.episode, end_ns=None)
        if candidate.has_started or self._stamp_ns - candidate.episode.start_ns < STEADY_NS:
            return None
        candidate.has_started = True
        return candidate.so_far

    def _fail(self, key: Key) -> Episode | None:
        candidate = self._candidates[key]
        if not candidate.has_started:
            del self._candidates[key]
            return None
        end_ns = candidate.episode.end_ns or self._stamp_ns
        candidate.episode = replace(candidate.episode, end_ns=end_ns)
        return self._candidates.pop(key).so_far if self._stamp_ns - end_ns >= STEADY_NS else None


def _holding(looks: Mapping[int, Look]) -> Iterator[tuple[Key, tuple[tuple[int, ...], float]]]:
    """Yields each episode that holds at this instant, with its people and its probability."""
    audiences: dict[str, list[int]] = defaultdict(list)
    for person, (target, probability) in sorted(looks.items()):
        if target != ELSEWHERE:
            audiences[target].append(person)
            yield ("attention", (person,), target), ((person,), probability)
        other = person_of(target) or 0  # of a pair, the lower number speaks
        if person < other and other in looks and looks[other].target == person_target(person):
            lesser = min(probability, looks[other].probability)
            yield ("mutual", (person, other), ""), ((person, other), lesser)
    for target, audience in audiences.items():
        could_look = len(looks) - (person_of(target) in looks)
        if len(audience) >= 2 and 2 * len(audience) > could_look:
            mean = fmean(looks[person].probability for person in audience)
            yield ("shared", (), target), (tuple(audience), mean)
