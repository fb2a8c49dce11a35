"""The learned head finder: a small network that marks heads in windows of an image."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry.head import HEAD_ASPECT
from headpose_ros.geometry.odds import log_odds_of, probability_of
from headpose_ros.imaging.pyramid import Pyramid, Window
from headpose_ros.models import Models

HEAD_RANGE_PX = (10, 28)
"""The heights that the network knows. Windows are scaled to bring heads into this range."""
MIN_HEAD_PX = 8
"""Below this, any speck looks like a head when it is enlarged."""
STRIDE = 4
"""The network answers once per this many pixels."""
LEAST_PROBABILITY = 0.2
SAME_HEAD = HEAD_ASPECT / 2
"""Two marks closer than this many head heights are of one head: each lies within the other."""
SAME_SIZE = 1.7
"""Marks whose sizes differ by more than this factor are left for the judge to choose from."""


class Detection(NamedTuple):
    """A mark of the finder, in pixels of the image."""

    x: float
    y: float
    height: float
    probability: float

    @property
    def centre(self) -> Array:
        return np.array([self.x, self.y])

    def gap_to(self, other: "Detection") -> float:
        """Returns the distance between the centres, in head heights."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.height, other.height)

    def unlikeness(self, other: "Detection") -> float:
        """Adds up the differences in place and in size."""
        return self.gap_to(other) + abs(math.log(self.height / other.height))

    def repeats(self, other: "Detection") -> bool:
        is_as_large = 1 / SAME_SIZE < self.height / other.height < SAME_SIZE
        return is_as_large and self.gap_to(other) < SAME_HEAD


class Finder:
    """Marks what may be heads, cheaply and with some false marks."""

    def __init__(self, models: Models, least_probability: float = LEAST_PROBABILITY) -> None:
        self._least_logit = log_odds_of(least_probability)
        self._network = models.network("finder.onnx")

    def find(self, pyramid: Pyramid, windows: Sequence[Window]) -> list[list[Detection]]:
        """Returns the heads in each of some windows of equal side."""
        if not windows:
            return []
        images = np.array([pyramid.cut(window) for window in windows])
        (cells,) = self._network.run(None, {"image": images})
        indices, rows, columns = np.nonzero(cells[:, 0] > self._least_logit)
        answers = cells[indices, :, rows, columns].tolist()
        votes: list[list[Detection]] = [[] for _ in windows]
        for (log_odds, right, down, log_height), index, row, column in zip(
            answers, indices.tolist(), rows.tolist(), columns.tolist(), strict=True
        ):
            x, y = (column + right) * STRIDE, (row + down) * STRIDE
            height = HEAD_RANGE_PX[0] * math.exp(log_height)
            votes[index].append(Detection(x, y, height, probability_of(log_odds)))
        return [_tally(of_window, window) for of_window, window in zip(votes, windows, strict=True)]


def _tally(votes: list[Detection], window: Window) -> list[Detection]:
    """Averages the cells' votes that agree. They are few, so plain Python is faster than NumPy."""
    detections = []
    votes = sorted(votes, key=attrgetter("probability"), reverse=True)
    while votes:
        best, others = votes[0], []
        x = y = height = total = 0.0
        for vote in votes:
            if math.hypot(vote.x - best.x, vote.y - best.y) >= SAME_HEAD * best.height:
                others.append(vote)
                continue
            emphasis = vote.probability**4
            x, y = x + emphasis * vote.x, y + emphasis * vote.y
            height, total = height + emphasis * vote.height, total + emphasis
        centre = window.to_image(x / total, y / total)
        detections.append(Detection(*centre, height / total * window.step, best.probability))
        votes = others
    return detections


def distinct(heads: list[Detection], known: list[Detection]) -> list[Detection]:
    """Returns the heads without those that repeat a known one, or an earlier one."""
    kept: list[Detection] = []
    for head in heads:
        if not any(map(head.repeats, [*known, *kept])):
            kept.append(head)
    return kept
