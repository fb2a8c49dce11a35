"""Turns who looks at what at each instant into episodes, which no flicker starts or ends."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import NamedTuple

from headpose_ros.observations import SECOND, Episode
from headpose_ros.room.targets import ELSEWHERE, person_of, person_target
from headpose_ros.views.steady import Key, Steady

STEADY_NS = SECOND // 4
"""An episode starts when it has held for this long, and ends when it has failed for as long."""


class Look(NamedTuple):
    """Holds a person's likeliest target at one instant, and its probability."""

    target: str
    probability: float


class Episodes:
    """Starts and ends episodes of attention, mutual attention and shared attention."""

    def __init__(self) -> None:
        self._steady = Steady(STEADY_NS)

    def update(self, stamp_ns: int, looks: Mapping[int, Look]) -> list[Episode]:
        """Returns the episodes that end at this instant, and then those that start."""
        return self._steady.update(stamp_ns, dict(_holding(looks)))

    def flush(self) -> list[Episode]:
        return self._steady.flush()

    def targets(self) -> dict[int, str]:
        """Returns the target of each person who is in an episode of attention."""
        return {e.people[0]: e.target for e in self._steady.running() if e.kind == "attention"}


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
    for target, audience in audiences.items():  # shared attention goes on whoever shares it
        could_look = len(looks) - (person_of(target) in looks)
        if len(audience) >= 2 and 2 * len(audience) > could_look:
            mean = fmean(looks[person].probability for person in audience)
            yield ("shared", (), target), (tuple(audience), mean)
