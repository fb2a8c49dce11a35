"""Benfold's classifier: segment, search the labellings, learn the colours, search again."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimation.ferns.colours import LearnedColours, segment_histograms
from headpose_ros.estimation.ferns.ensemble import CLASSES, EQUAL_PRIORS, Ensemble, Search, Tests
from headpose_ros.estimation.ferns.segments import (
    HEADS_ACROSS,
    SIDE,
    Segmented,
    segment,
    small_image,
)
from headpose_ros.estimation.interface import Reading
from headpose_ros.geometry import circular
from headpose_ros.models import Models
from headpose_ros.observations import HeadCrop

RESPONSE = circular.bump(circular.centres(CLASSES), np.radians(35))
"""Classes × 360: a Gaussian around each class (section 4)."""
FACIAL_SHARE = np.array([1, 1, 0.5, 0, 0, 0, 0.5, 1])
SHIFTS = np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]])
"""Those that localisation tries, in pixels of the 10 × 10 image."""
LOG_STEPS = 12
"""Counts of incorrect labellings are stored as one byte: this many steps per factor of e."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """All that the ferns have made of one head."""

    head: Segmented
    search: Search
    priors: Array
    """Over the hypotheses: from the learned colours, or all equal."""
    shift: Array
    """Where localisation moved the head, in pixels of the crop."""

    def reading(self) -> Reading:
        classes = self.search.classes(self.priors)
        x, y = self.shift.tolist()
        return Reading(
            pan=continuous_pan(classes),
            facial_probability=float(classes @ FACIAL_SHARE),
            likelihood=circular.normalise(classes @ RESPONSE),
            shift=(x, y),
        )


def continuous_pan(classes: Array) -> float:
    """Returns the rotation at which a Gaussian responds most to the class probabilities."""
    return circular.mode(classes @ RESPONSE)


def load_ensemble(models: Models) -> Ensemble:
    return _cached_ensemble(models, models.hash("ferns.npz"))


@lru_cache(maxsize=1)
def _cached_ensemble(models: Models, _content: str) -> Ensemble:
    """The cameras in one process share it."""
    arrays = models.arrays("ferns.npz")
    tests = Tests(arrays["pixels"], arrays["labels"])
    incorrect = np.expm1(arrays["log_incorrect"] / np.float32(LOG_STEPS))
    return Ensemble(tests, arrays["correct"], incorrect)


class FernEstimator:
    """Reads pan from the layout of hair and skin, whatever their colours are."""

    def __init__(
        self, ensemble: Ensemble, localise: bool = False, learn_colours: bool = True
    ) -> None:
        self._ensemble, self._learn_colours = ensemble, learn_colours
        self._shifts = SHIFTS if localise else SHIFTS[:1]
        self.colours: dict[int, LearnedColours] = {}

    def read(self, crops: Sequence[HeadCrop], unread: Collection[int] = ()) -> list[Reading]:
        return [analysis.reading() for analysis in self.analyse(crops, unread)]

    def analyse(self, crops: Sequence[HeadCrop], unread: Collection[int] = ()) -> list[Analysis]:
        tracks = [*(crop.sighting.track for crop in crops), *unread]
        self.colours = {track: self.colours.get(track) or LearnedColours() for track in tracks}
        return [self._analyse(crop) for crop in crops]

    def _analyse(self, crop: HeadCrop) -> Analysis:
        # The sum of all hypotheses' probabilities says how much an image is a head (section 4).
        pixel = 2 * crop.ellipse.half_height * HEADS_ACROSS / SIDE
        looks = [self._look(crop, shift * pixel) for shift in self._shifts]
        best, hypotheses = max(looks, key=lambda look: look[1].sum())
        if not self._learn_colours:
            return best
        colours, histograms = self.colours[crop.sighting.track], segment_histograms(best.head)
        colours.learn(histograms, int(hypotheses.argmax()))  # eq. 4
        return replace(best, priors=colours.priors(histograms)) if colours.is_settled else best

    def _look(self, crop: HeadCrop, shift: Array) -> tuple[Analysis, Array]:
        head = segment(small_image(crop.image, crop.ellipse.moved(*shift)))
        search = self._ensemble.search(head.segments)
        return Analysis(head, search, EQUAL_PRIORS, shift), search.hypotheses()
