"""Turns what holds at each instant into episodes, which no flicker starts or ends."""

from dataclasses import dataclass, replace

from headpose_ros.observations import Episode, EpisodeKind

Key = tuple[EpisodeKind, tuple[int, ...], str]
"""The kind, the people that make it this episode, and the target."""
Holding = dict[Key, tuple[tuple[int, ...], float]]
"""What holds at one instant, with its people and its probability."""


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


class Steady:
    """Starts an episode when it has held for a time, and ends it when it has failed as long."""

    def __init__(self, steady_ns: int) -> None:
        self._steady_ns = steady_ns
        self._candidates: dict[Key, _Candidate] = {}
        self._stamp_ns = 0

    def update(self, stamp_ns: int, holding: Holding) -> list[Episode]:
        """Returns the episodes that end at this instant, and then those that start."""
        self._stamp_ns = stamp_ns
        starts = [start for key in holding if (start := self._hold(key, *holding[key]))]
        failing = [key for key in self._candidates if key not in holding]
        return [end for key in failing if (end := self._fail(key))] + starts

    def flush(self) -> list[Episode]:
        """Ends all episodes that are running."""
        running, self._candidates = self.running(), {}
        return [replace(episode, end_ns=episode.end_ns or self._stamp_ns) for episode in running]

    def running(self) -> list[Episode]:
        return [c.so_far for c in self._candidates.values() if c.has_started]

    def _hold(self, key: Key, people: tuple[int, ...], probability: float) -> Episode | None:
        if key not in self._candidates:
            self._candidates[key] = _Candidate(Episode(key[0], people, key[2], self._stamp_ns))
        candidate = self._candidates[key]
        candidate.instants += 1
        candidate.total += probability
        if candidate.episode.end_ns is not None:
            candidate.episode = replace(candidate.episode, end_ns=None)
        if candidate.has_started or self._stamp_ns - candidate.episode.start_ns < self._steady_ns:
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
        return (
            self._candidates.pop(key).so_far if self._stamp_ns - end_ns >= self._steady_ns else None
        )
