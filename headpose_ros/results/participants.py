"""A run by participant: person numbers are merged and split as the labels say."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.observations import Episode, EpisodeKind
from headpose_ros.results.labels import NOBODY, Labels, without_struck
from headpose_ros.results.rows import PoseTable, column, indices_by, numbered
from headpose_ros.results.stored import Results
from headpose_ros.room.targets import person_of

ABSENT_S = 0.5
"""Someone who has no pose for longer, and for several frames, is away."""


class NamedEpisode(NamedTuple):
    """Holds an episode in which everyone keeps one name."""

    kind: EpisodeKind
    people: tuple[str, ...]
    target: str
    is_at_person: bool
    start_s: float
    end_s: float
    confidence: float

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s

    def target_of(self, name: str) -> str:
        """Returns what someone who takes part looks at: or else whom they are with."""
        others = " + ".join(other for other in self.people if other != name)
        return others if self.kind in ("mutual", "group") else self.target


@dataclass(frozen=True)
class Participants:
    """Names the people of a run."""

    results: Results
    labels: Labels
    unlabelled: str = "person_{}"

    def __post_init__(self) -> None:
        if (rows := without_struck(self.results.rows, self.labels)) is not self.results.rows:
            object.__setattr__(self, "results", replace(self.results, rows=rows))

    def name(self, person: int | str, time_s: float) -> str:
        return self.labels.of(person, time_s) or self.unlabelled.format(person)

    def names(self, rows: PoseTable) -> Array:
        """Returns `name` for each row."""
        labels, (people, indices) = self.labels.of_rows(rows), numbered(rows.column("person"))
        unlabelled = np.array(list(map(self.unlabelled.format, people)), object)
        return np.where(labels == "", unlabelled[indices], labels)

    @cached_property
    def everyone(self) -> dict[str, PoseTable]:
        """Each one's poses, in order of arrival. Of two at one instant, that with more views."""
        rows = PoseTable.of(self.results.rows)
        names, times_s, views = self.names(rows), rows.column("time_s"), rows.column("views")
        paths = {}
        for name, own in indices_by(names).items():
            own = own[np.lexsort([-views[own], times_s[own]])]
            paths[name] = rows[own[np.diff(times_s[own], prepend=-np.inf) > 0]]
        return paths

    @cached_property
    def visits(self) -> dict[str, list[tuple[float, float]]]:
        """From when to when each one was there."""
        visits, frame_s = {}, self.results.frame_s
        for name, rows in self.everyone.items():
            times_s = column(rows, "time_s")
            gaps = np.flatnonzero(np.diff(times_s) > max(ABSENT_S, 2.5 * frame_s)) + 1
            visits[name] = [(float(t[0]), float(t[-1]) + frame_s) for t in np.split(times_s, gaps)]
        return visits

    def present_s(self, name: str) -> float:
        return sum(end_s - start_s for start_s, end_s in self.visits[name])

    @cached_property
    def episodes(self) -> list[NamedEpisode]:
        """In order of their start. No two of one kind overlap for the same people."""
        parts = (part for episode in self.results.episodes for part in self._parts(episode))
        ends_s: dict[tuple[str, tuple[str, ...]], float] = {}
        episodes = []
        for part in sorted(parts, key=lambda part: part.start_s):
            key = part.kind, () if part.kind == "shared" else part.people
            part = part._replace(start_s=max(part.start_s, ends_s.get(key, part.start_s)))
            if part.length_s > 0:
                episodes.append(part)
                ends_s[key] = part.end_s
        return episodes

    @cached_property
    def looks(self) -> dict[str, list[NamedEpisode]]:
        """Each one's episodes of attention, in order."""
        looks: dict[str, list[NamedEpisode]] = {name: [] for name in self.everyone}
        for episode in (episode for episode in self.episodes if episode.kind == "attention"):
            looks.setdefault(episode.people[0], []).append(episode)
        return looks

    def looks_by_target(self, name: str) -> dict[tuple[str, bool], list[NamedEpisode]]:
        """By the target, and whether that is a person. A target without looks is a result too."""
        company = [other for other in self.visits if other != name and self.meet(name, other)]
        by_target: dict[tuple[str, bool], list[NamedEpisode]] = {
            **{(thing.name, False): [] for thing in self.results.targets},
            **{(other, True): [] for other in company},
        }
        for look in self.looks[name]:
            by_target.setdefault((look.target, look.is_at_person), []).append(look)
        return by_target

    def meet(self, first: str, second: str) -> bool:
        return any(a < d and c < b for a, b in self.visits[first] for c, d in self.visits[second])

    @cached_property
    def groups(self) -> list[NamedEpisode]:
        return [part for group in self.results.groups for part in self._parts(group)]

    @cached_property
    def gestures(self) -> list[NamedEpisode]:
        return [part for gesture in self.results.gestures for part in self._parts(gesture)]

    def _parts(self, episode: Episode) -> Iterator[NamedEpisode]:
        """Cuts an episode wherever one of its numbers changes hands."""
        (start_s, end_s), seen = episode.span_s, person_of(episode.target)
        numbers = episode.people if seen is None else (*episode.people, seen)
        changes_s = {t for n in numbers for t in self.labels.changes_s(n) if start_s < t < end_s}

        def names(span_s: tuple[float, float]) -> list[str]:
            return [self.name(number, span_s[0]) for number in numbers]

        for named, group in groupby(pairwise([start_s, *sorted(changes_s), end_s]), names):
            spans_s, target = list(group), episode.target if seen is None else named[-1]
            people = tuple(sorted(set(named[: len(episode.people)]) - {NOBODY}))
            # In a handover, someone may look at themselves.
            is_sound = seen is None or target not in (*people, NOBODY)
            if is_sound and len(people) >= min(2, len(episode.people)):
                span_s = spans_s[0][0], spans_s[-1][1]
                yield NamedEpisode(
                    episode.kind, people, target, seen is not None, *span_s, episode.confidence
                )
