"""The people of a run as the report shows them: one per label, those who stayed longest."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from headpose_ros.drawing.heads import person_colour
from headpose_ros.results.participants import NamedEpisode, Participants
from headpose_ros.results.rows import PoseRow, PoseTable

MAX_PEOPLE = 12
Colour = tuple[float, float, float]


@dataclass(frozen=True)
class Roster(Participants):
    """Colours the people of a run, and chooses those whom the report shows."""

    @cached_property
    def shown(self) -> dict[str, PoseTable]:
        """The people who are drawn, in order of arrival."""
        longest = sorted(self.everyone, key=lambda name: -len(self.everyone[name]))[:MAX_PEOPLE]
        return {name: rows for name, rows in self.everyone.items() if name in longest}

    def thing(self, name: str) -> str:
        """Keeps a thing apart from a participant of the same name."""
        return f"{name} (thing)" if name in self.everyone else name

    def target(self, episode: NamedEpisode) -> str:
        return episode.target if episode.is_at_person else self.thing(episode.target)

    @cached_property
    def span_s(self) -> tuple[float, float]:
        first_s, last_s = self.results.first_and_last_s
        return first_s, max(last_s, first_s + 1)

    def colour(self, name: str) -> Colour:
        """Returns a person's colour in RViz and the video, darkened for paper."""
        hue, _, _ = colorsys.rgb_to_hsv(*person_colour(self.everyone[name][0].person))
        return colorsys.hsv_to_rgb(hue, 0.8, 0.78)


def thinned(rows: Sequence[PoseRow], limit: int) -> PoseTable:
    """Keeps at most `limit` rows, but not every nth, which could always be one person's."""
    if len(rows) <= limit:
        return PoseTable.of(rows)
    places = (np.arange(limit) + np.random.default_rng(0).random(limit)) * len(rows) / limit
    return PoseTable.of(rows)[places.astype(int)]
