"""The learned head finder: a small network that marks heads in windows of an image."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from headpose_ros.arrays import Array
from headpose_ros.extraction.pyramid import Pyramid, Window
from headpose_ros.models import Models

HEAD_RANGE_PX = (10, 28)
"""The heights that the network knows. Windows are scaled to bring heads into this range."""
STRIDE = 4
"""The network answers once per this many pixels."""
LEAST_PROBABILITY = 0.2
SAME_HEAD = 0.45
"""Two marks closer than this many head heights are of one head."""
SAME_SIZE = 1.7
"""Marks whose sizes differ by more than this factor are left for the verifier to choose from."""


@dataclass(frozen=True, eq=False)
class Detection:
    """A mark of the finder, in pixels of the image."""

    centre: Array
    height: float
    probability: float

    def gap_to(self, other: "Detection") -> float:
        """Returns the distance between the centres, in head heights."""
        gap_px = math.dist(self.centre.tolist(), other.centre.tolist())
        return gap_px / max(self.height, other.height)

    def repeats(self, other: "Detection") -> bool:
        is_as_large = 1 / SAME_SIZE < self.height / other.height < SAME_SIZE
        return is_as_large and self.gap_to(other) < SAME_HEAD


class Vote(NamedTuple):
    """One cell's opinion, in pixels of its window."""

    probability: float
    x: float
    y: float
    height: float


class Finder:
    """Marks what may be heads, cheaply and with some false marks."""

    def __init__(self, models: Models, least_probability: float = LEAST_PROBABILITY) -> None:
        self._least_logit = logit(least_probability)
        self._network = models.network("finder.onnx")

    def find(self, pyramid: Pyramid, windows: Sequence[Window]) -> list[list[Detection]]:
        """Returns the heads in each of some windows of equal side."""
        if not windows:
            return []
        images = np.stack([pyramid.cut(window) for window in windows])
        (cells,) = self._network.run(None, {"image": images})
        votes: list[list[Vote]] = [[] for _ in windows]
        indices, rows, columns = np.nonzero(cells[:, 0] > self._least_logit)
        logits, right, down, log_heights = cells[indices, :, rows, columns].T
        x, y = (columns + right) * STRIDE, (rows + down) * STRIDE
        table = np.array([expit(logits), x, y, HEAD_RANGE_PX[0] * np.exp(log_heights)]).T
        for index, vote in zip(indices.tolist(), table.tolist(), strict=True):
            votes[index].append(Vote(*vote))
        return [_tally(of_window, window) for of_window, window in zip(votes, windows, strict=True)]


def _tally(votes: list[Vote], window: Window) -> list[Detection]:
    """Votes that agree are averaged. They are few, so plain Python is faster than NumPy."""
    detections = []
    while votes:
        best = max(votes)
        agreeing = [v for v in votes if math.dist(v[1:3], best[1:3]) < SAME_HEAD * best.height]
        votes = [vote for vote in votes if vote not in agreeing]
        emphasis = [vote.probability**4 for vote in agreeing]
        _, x, y, height = (np.dot(emphasis, agreeing) / sum(emphasis)).tolist()
        detections.append(Detection(window.to_image(x, y), height * window.step, best.probability))
    return detections


def distinct(heads: list[Detection], known: list[Detection]) -> list[Detection]:
    """Returns the heads without those that repeat a known one, or an earlier one."""
    kept: list[Detection] = []
    for head in heads:
        if not any(map(head.repeats, [*known, *kept])):
            kept.append(head)
    return kept
