"""Turns who looks at what at each instant into episodes, which no glance starts or ends."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from headpose_ros.observations import SECOND, Episode, EpisodeKind
from headpose_ros.room.targets import ELSEWHERE, person_of, person_target

STEADY_NS = 2 * SECOND // 5
"""An episode starts when it has held for this long, and ends when it has failed for as long."""
Key = tuple[EpisodeKind, tuple[int, ...], str]
"""The kind, the people and the target. Shared attention goes on whoever shares it."""


@dataclass
class _Candidate:
    episode: Episode
    """Has an end while it fails."""
    since_ns: int
    """When it was last seen to begin holding, or failing."""
    has_started: bool = False


class Episodes:
    """Starts and ends episodes of attention, mutual attention and shared attention."""

    def __init__(self) -> None:
        self._candidates: dict[Key, _Candidate] = {}
        self._likeliest: Mapping[int, str] = {}
        self._stamp_ns = 0

    def update(
        self, stamp_ns: int, likeliest: Mapping[int, str], lateness_s: Mapping[int, float]
    ) -> list[Episode]:
        """Returns the episodes that end at this instant, and then those that start.

        A person's change of target shows `lateness_s` late.
        """
        changes_ns = {
            person: stamp_ns - round(lateness_s.get(person, 0) * SECOND)
            for person, target in likeliest.items()
            if target != self._likeliest.get(person, target)
        }
        self._stamp_ns, self._likeliest = stamp_ns, likeliest
        holding = dict(_holding(likeliest))
        starts = [start for key in holding if (start := self._hold(key, holding[key], changes_ns))]
        failing = [key for key in self._candidates if key not in holding]
        return [end for key in failing if (end := self._fail(key, changes_ns))] + starts

    def flush(self) -> list[Episode]:
        """Ends all episodes that are running."""
        running, self._candidates, self._likeliest = list(self._running()), {}, {}
        return [replace(episode, end_ns=episode.end_ns or self._stamp_ns) for episode in running]

    def targets(self) -> dict[int, str]:
        """Returns the target of each person who is in an episode of attention."""
        return {e.people[0]: e.target for e in self._running() if e.kind == "attention"}

    def _running(self) -> Iterator[Episode]:
        return (c.episode for c in self._candidates.values() if c.has_started)

    def _hold(
        self, key: Key, people: tuple[int, ...], changes_ns: Mapping[int, int]
    ) -> Episode | None:
        if key not in self._candidates:
            episode = Episode(key[0], people, key[2], self._date(key, changes_ns))
            self._candidates[key] = _Candidate(episode, self._stamp_ns)
        candidate = self._candidates[key]
        candidate.episode = replace(candidate.episode, end_ns=None)
        if candidate.has_started or self._stamp_ns - candidate.since_ns < STEADY_NS:
            return None
        candidate.has_started = True
        return candidate.episode

    def _fail(self, key: Key, changes_ns: Mapping[int, int]) -> Episode | None:
        candidate = self._candidates[key]
        if not candidate.has_started:
            del self._candidates[key]
            return None
        if candidate.episode.end_ns is None:
            end_ns = max(self._date(key, changes_ns), candidate.episode.start_ns + STEADY_NS // 2)
            candidate.episode = replace(candidate.episode, end_ns=end_ns)
            candidate.since_ns = self._stamp_ns
        is_over = self._stamp_ns - candidate.since_ns >= STEADY_NS
        return self._candidates.pop(key).episode if is_over else None

    def _date(self, key: Key, changes_ns: Mapping[int, int]) -> int:
        """Returns when the eyes moved, in the change of target that has made it hold or fail."""
        people = key[1] or changes_ns
        return max((ns for p, ns in changes_ns.items() if p in people), default=self._stamp_ns)


def _holding(likeliest: Mapping[int, str]) -> Iterator[tuple[Key, tuple[int, ...]]]:
    """Yields each episode that holds at this instant, with the people who take part."""
    audiences: dict[str, list[int]] = defaultdict(list)
    for person, target in sorted(likeliest.items()):
        if target != ELSEWHERE:
            audiences[target].append(person)
            yield ("attention", (person,), target), (person,)
        other = person_of(target)
        if other is not None and person < other and likeliest.get(other) == person_target(person):
            yield ("mutual", (person, other), ""), (person, other)
    for target, audience in audiences.items():
        could_look = len(likeliest) - (person_of(target) in likeliest)
        if len(audience) >= 2 and 2 * len(audience) > could_look:
            yield ("shared", (), target), tuple(audience)
