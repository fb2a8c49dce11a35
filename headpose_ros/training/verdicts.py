"""Makes the judge's log odds hold for the marks that a camera really shows it.

It learns from far more heads than there are among those, and is too sure of what it has learned.
"""

import math
from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from headpose_ros.arrays import Image
from headpose_ros.extraction.finder import Finder, distinct
from headpose_ros.extraction.judge import body_window
from headpose_ros.extraction.tiles import tiles_of
from headpose_ros.imaging.pyramid import Pyramid
from headpose_ros.training.judge_examples import is_false
from headpose_ros.training.marks import FEED, matches
from headpose_ros.training.scenes import WRONG_LABEL_WEIGHT, coco
from headpose_ros.training.sources import Sources

JUDGED_FROM = 0.45
"""About the weakest mark that a camera shows the judge at once."""
ZOOMS = (0.8, 1, 1.25, 1.55)
"""Of each validation photograph, since there are few."""


def validation_marks(sources: Sources) -> Iterator[tuple[Image, bool]]:
    """Yields the judge's view of each mark, and whether that is on a head."""
    finder = Finder(sources.models, JUDGED_FROM)
    for scene, zoom in product(coco(sources.data, "validation"), ZOOMS):
        pyramid = Pyramid(cv2.resize(scene.pyramid.image, None, fx=zoom, fy=zoom))
        tiles = tiles_of(FEED.with_size(pyramid.image.shape[1::-1]).camera)
        marks = [mark for tile in tiles for mark in finder.find(pyramid, [tile])[0]]
        for mark in distinct(sorted(marks, key=lambda mark: -mark.probability), known=[]):
            plain = mark._replace(x=mark.x / zoom, y=mark.y / zoom, height=mark.height / zoom)
            alike = [h for h in scene.heads if abs(math.log(h.height / plain.height)) < 0.5]
            if (is_head := bool(matches(alike, [plain.centre]))) or is_false(plain, scene):
                yield pyramid.cut(body_window(mark.centre, mark.height, np.eye(2))), is_head


def scale_and_shift(log_odds: Tensor, truths: Tensor) -> tuple[float, float]:
    """Returns Platt's scaling. It allows for heads that the photographs' tables lack."""
    change = torch.zeros(2, requires_grad=True)
    optimiser = torch.optim.LBFGS([change], line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        scaled = (1 + change[0]) * log_odds + change[1]
        is_head = WRONG_LABEL_WEIGHT + (1 - 2 * WRONG_LABEL_WEIGHT) * scaled.sigmoid()
        total = functional.binary_cross_entropy(is_head, truths, reduction="sum")
        (total := total + change.square().sum() / 2).backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return 1 + change[0].item(), change[1].item()
