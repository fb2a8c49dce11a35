"""Fills the ferns' leaves from heads whose hair and skin are known (Benfold section 2.1)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.estimation.ferns.ensemble import (
    BACKGROUND,
    CLASSES,
    HAIR,
    LABELS,
    SKIN,
    Tests,
)
from headpose_ros.estimation.ferns.estimator import LOG_STEPS
from headpose_ros.estimation.ferns.segments import PIXELS, SEGMENTS, SIDE, segment, small_image
from headpose_ros.files.progress import progress
from headpose_ros.geometry import circular
from headpose_ros.models import save_arrays
from headpose_ros.observations import Ellipse
from headpose_ros.training.crops import Example, Examples
from headpose_ros.training.sources import Sources

FERNS, DEPTH = 20, 16
EXAMPLES = 80_000
REAL_SHARE = 0.2
"""Real heads are few, and mostly seen from their own height. More would crowd out other views."""
ELLIPSE_SHARE = 0.6
CAMOUFLAGE_SHARE = 0.3
"""Where hair and wall fall into one segment, the skin alone has to give the direction."""
LABEL_OF_PART = np.array([BACKGROUND, HAIR, SKIN, BACKGROUND])
"""Clothes are background."""
TESTED_SIGMAS_PX = (3.2, 3.4)
"""Tests fall mostly on the head, across and down. In the corners they would learn the clothes."""
MIN_FIDELITY = 0.76
CHUNK = 500


@dataclass(frozen=True, eq=False)
class LabelledHead:
    """A segmented head with its true labelling and pan."""

    segments: Array
    hypothesis: int
    """The correct one."""
    pan: float
    fidelity: float = 1.0
    """The share of the mask that this labelling gets right. Poor segments leave it low."""


def label_shares(mask: Array, ellipse: Ellipse) -> Array:
    """Returns 100 × 3: how much of each pixel of the small image has each label."""
    one_hot = (np.eye(LABELS, dtype=np.uint8) * 255)[mask]
    return np.asarray(small_image(one_hot, ellipse).reshape(PIXELS, LABELS) / 255)


def labelled_head(image: Image, mask: Array, ellipse: Ellipse, pan: float) -> LabelledHead:
    """Gives each segment the label that covers most of it."""
    segments = segment(small_image(image, ellipse)).segments
    votes = (segments == np.arange(SEGMENTS)[:, None]) @ label_shares(mask, ellipse)
    hypothesis = np.ravel_multi_index(tuple(votes.argmax(axis=1)), (LABELS,) * SEGMENTS)
    return LabelledHead(segments, int(hypothesis), pan, votes.max(axis=1).sum() / PIXELS)


def labelled_example(example: Example) -> LabelledHead:
    crop = example.crop
    return labelled_head(crop.image, LABEL_OF_PART[example.parts], crop.ellipse, example.pan)


def random_tests(rng: np.random.Generator, ferns: int = FERNS, depth: int = DEPTH) -> Tests:
    across, down = (
        np.exp(-0.5 * ((np.arange(SIDE) - (SIDE - 1) / 2) / s) ** 2) for s in TESTED_SIGMAS_PX
    )
    chances = np.outer(down, across).ravel() / (down.sum() * across.sum())
    pixels = np.array([rng.choice(PIXELS, depth, replace=False, p=chances) for _ in range(ferns)])
    return Tests(pixels, rng.integers(LABELS, size=(ferns, depth)))


def count_leaves(tests: Tests, heads: list[LabelledHead]) -> tuple[Array, Array]:
    """Returns the two histograms of an `Ensemble`, in which every class weighs the same."""
    ferns, size = len(tests.pixels), len(tests.pixels) * tests.leaves_per_fern
    correct, incorrect = np.zeros((size, CLASSES), np.int64), np.zeros(size)
    for pan_class in range(CLASSES):
        members = [head for head in heads if circular.class_of(head.pan, CLASSES) == pan_class]
        for start in range(0, len(members), CHUNK):
            chunk = members[start : start + CHUNK]
            leaves = np.array([tests.leaves(head.segments) for head in chunk])
            right = leaves[range(len(chunk)), :, [head.hypothesis for head in chunk]]
            right_counts = np.bincount(right.ravel(), minlength=size)
            wrong_counts = np.bincount(leaves.ravel(), minlength=size) - right_counts
            correct[:, pan_class] += right_counts
            incorrect += wrong_counts * len(heads) / (CLASSES * len(members))
    return correct.reshape(ferns, -1, CLASSES), incorrect.reshape(ferns, -1)


def save_ferns(heads: Iterable[LabelledHead], seed: int, path: Path) -> None:
    tests = random_tests(np.random.default_rng(seed))
    correct, incorrect = count_leaves(tests, list(heads))
    arrays = {
        "pixels": tests.pixels,
        "labels": tests.labels,
        "correct": correct.astype(np.min_scalar_type(correct.max())),
        "log_incorrect": np.rint(LOG_STEPS * np.log1p(incorrect)).clip(0, 255).astype(np.uint8),
    }
    save_arrays(path, arrays)


def training_heads(sources: Sources) -> Iterator[LabelledHead]:
    # Only here, since ferns from a user's masks need no torch.
    from headpose_ros.training.real_portraits import real_portraits

    examples = Examples(sources, "train", real_portraits(sources, "train"), REAL_SHARE)
    rng = np.random.default_rng(sources.seed)
    for index in progress(range(sources.scaled(EXAMPLES)), "Segmenting"):
        ellipse, camouflage = (rng.random() < share for share in (ELLIPSE_SHARE, CAMOUFLAGE_SHARE))
        head = labelled_example(examples.draw(rng, index, ellipse, camouflage))
        if head.fidelity > MIN_FIDELITY:
            yield head


def train_ferns(sources: Sources, path: Path) -> None:
    save_ferns(training_heads(sources), sources.seed, path)
