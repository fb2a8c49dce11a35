"""The ferns, and what they say about every labelling of a head's segments (section 2.2)."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimation.ferns.segments import SEGMENTS

BACKGROUND, HAIR, SKIN = range(3)
LABELS, CLASSES = 3, 8
HYPOTHESES = np.array(list(product(range(LABELS), repeat=SEGMENTS)))
"""729 × 6: the label that each hypothesis h gives each segment."""
EQUAL_PRIORS = np.full(len(HYPOTHESES), 1 / len(HYPOTHESES), np.float32)
FLIP_CHANCE = 0.01
"""Leaves are smoothed as if each test failed this often, which fills an empty leaf from its
neighbours."""
EMPTY_SHARE = 1e-3
"""The probability spread evenly over all leaves, for those with no neighbours either."""


@dataclass(frozen=True, eq=False)
class Tests:
    """Test t of fern f asks whether pixel `pixels[f, t]` has the label `labels[f, t]`."""

    pixels: Array
    labels: Array

    @property
    def leaves_per_fern(self) -> int:
        return int(2 ** self.pixels.shape[1])

    def leaves(self, segments: Array) -> Array:
        """Returns ferns × 729: the leaf d that each hypothesis reaches, numbered through all ferns.

        A test looks at one segment, so a leaf is a sum of one term per segment and its label.
        """
        ferns, depth = self.pixels.shape
        slots = (
            np.arange(ferns)[:, None] * SEGMENTS + segments[self.pixels]
        ) * LABELS + self.labels
        bits = np.broadcast_to(2.0 ** np.arange(depth), slots.shape)
        terms = np.bincount(slots.ravel(), bits.ravel(), ferns * SEGMENTS * LABELS).astype(np.intp)
        leaves = np.arange(ferns)[:, None] * self.leaves_per_fern
        for of_segment in terms.reshape(ferns, SEGMENTS, LABELS).transpose(1, 0, 2)[::-1]:
            leaves = (of_segment[:, :, None] + leaves[:, None, :]).reshape(ferns, -1)
        return leaves


class Ensemble:
    """The ferns with their two sets of histograms.

    `correct` counts correctly labelled images: ferns × leaves × classes.

    `incorrect` holds the second set of histograms as ferns × leaves. Eq. 1 uses them only summed
    over the classes, with each class weighted by its prior, so that sum is all that is kept.
    """

    def __init__(self, tests: Tests, correct: Array, incorrect: Array) -> None:
        self.tests = tests
        ferns, leaves, classes = correct.shape
        self._evidence = np.empty((ferns, leaves), np.float32)
        self._classes = np.empty((ferns, leaves, classes), np.uint8)
        for fern in range(ferns):
            joint = leaf_probabilities(correct[fern]) / classes  # P(d | h, c) P(c)
            total = joint.sum(axis=1)
            self._evidence[fern] = total / leaf_probabilities(incorrect[fern, :, None])[:, 0]
            self._classes[fern] = np.rint(255 * joint / total[:, None])

    def search(self, segments: Array) -> "Search":
        leaves = self.tests.leaves(segments)
        return Search(leaves, self._evidence.take(leaves), self._classes.reshape(-1, CLASSES))


@dataclass(frozen=True, eq=False)
class Search:
    """All hypotheses about one image."""

    leaves: Array
    evidence: Array
    """Ferns × 729: how many times likelier the leaf is for a correct labelling than otherwise."""
    leaf_classes: Array

    def hypotheses(self, priors: Array = EQUAL_PRIORS) -> Array:
        """Returns eq. 2: P(h | d¹ … dⁿ), a mean over the ferns and not a product."""
        return np.asarray(self._per_fern(priors).mean(axis=0))

    def classes(self, priors: Array = EQUAL_PRIORS) -> Array:
        """Returns eq. 3: P(c | d¹ … dⁿ), scaled to sum to 1."""
        shares = self.leaf_classes.take(self.leaves.ravel(), axis=0).astype(np.float32)
        total = self._per_fern(priors).ravel() @ shares
        return np.asarray(total / total.sum())

    def _per_fern(self, priors: Array) -> Array:
        """Returns eq. 1 summed over the classes, or eq. 6 where the priors are P(h | Y)."""
        correct = self.evidence * priors
        return np.asarray(correct / (correct + (1 - priors)))


def leaf_probabilities(counts: Array) -> Array:
    """Returns P(d | ·) from one fern's leaves × columns of counts."""
    leaves = len(counts)
    shares = np.ascontiguousarray(counts.T, np.float32)
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)
    for _ in range(leaves.bit_length() - 1):
        # Mix across the lowest bit, and make that the highest: after all bits the order is back.
        no, yes = shares[:, 0::2], shares[:, 1::2]
        flow = np.float32(FLIP_CHANCE) * (yes - no)
        shares = np.hstack([no + flow, yes - flow])
    return np.asarray(((1 - EMPTY_SHARE) * shares + EMPTY_SHARE / leaves).T)
