"""People to paste into a training picture: rendered bodies, some of which wear a real head."""

from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.sprites import FULL_LENGTH, PORTRAIT
from headpose_ros.training.compositing import paste, placement, random_gain
from headpose_ros.training.photographs import with_other_skin
from headpose_ros.training.real_heads import candid_portraits, oval, posed_portraits
from headpose_ros.training.sources import Sources

OVERHEAD = np.radians(55)
"""From higher up, a person can lie any way round in a picture."""
REAL_HEAD_SHARE = 0.3
BOWED_WEIGHT = 2.0
"""A head that shows only its crown comes up this much more often than it was rendered."""


class Drawn(NamedTuple):
    """Holds what a person covers. A real head's place and size are only roughly known."""

    alpha: Array
    has_real_head: bool


class Extras:
    """Draws one person at a time."""

    def __init__(self, sources: Sources, split: Split) -> None:
        self._bodies = sources.full_lengths(split)
        shows_crown = self._bodies["elevation"] - self._bodies["tilt"] > OVERHEAD
        self._cumulative = np.cumsum(np.where(shows_crown, BOWED_WEIGHT, 1.0))
        self._posed = [oval(head, 1.3) for head in posed_portraits(sources.data, split, 90)]
        self._candid = [oval(head, 1.08) for head in candid_portraits(sources.data, split)]

    def add(self, rng: np.random.Generator, canvas: Image, centre: Array, height: float) -> Drawn:
        """Draws someone whose head has this centre and height."""
        body = self._bodies[np.searchsorted(self._cumulative, rng.uniform(0, self._cumulative[-1]))]
        is_overhead, mirror = body["elevation"] > OVERHEAD, rng.random() < 0.5
        lean = rng.uniform(-np.pi, np.pi) if is_overhead else random_lean(rng)
        matrix = placement(
            FULL_LENGTH.head_centre, centre, height / FULL_LENGTH.head_px, lean, mirror
        )
        alpha = paste(canvas, body["pixels"], matrix, gain=random_gain(rng))
        if has_real_head := rng.random() < REAL_HEAD_SHARE:
            heads = self._posed if rng.random() < 0.3 else self._candid
            head = heads[rng.integers(len(heads))]
            if heads is self._posed:
                head = with_other_skin(rng, head)
            zoom, lean = height / PORTRAIT.head_px, lean + rng.normal(0, 0.25)
            matrix = placement(PORTRAIT.head_centre, centre, zoom, lean, mirror)
            alpha = np.maximum(alpha, paste(canvas, head, matrix))
        return Drawn(alpha, has_real_head)


def random_lean(rng: np.random.Generator) -> float:
    return float(rng.normal(0, 0.1 if rng.random() < 0.75 else 0.6))


def beside(rng: np.random.Generator) -> Array:
    """Returns where a neighbour's head is, in head heights, along a table or a row of seats."""
    return np.array([rng.choice([-1, 1]) * rng.uniform(0.5, 1.3), rng.normal(0, 0.35)])
