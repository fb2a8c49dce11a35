"""Things that pass for heads when they are enlarged to a head's size: hands, ears and noses."""

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.simulation.renderer import Part
from headpose_ros.simulation.sprites import FULL_LENGTH, PORTRAIT
from headpose_ros.training.backgrounds import add_blob
from headpose_ros.training.compositing import paste, placement


class LookAlikes:
    """Draws things that are no heads where a head would be."""

    def __init__(self, portraits: Array, full_lengths: Array) -> None:
        self._portraits, self._full_lengths = portraits, full_lengths

    def add(self, rng: np.random.Generator, canvas: Image, at: Array, head_px: float) -> None:
        """Draws one where a head of this height would be."""
        chance = rng.random()
        if chance < 0.55:
            self._add_hand(rng, canvas, at, head_px)
        elif chance < 0.75:
            sprite = self._portraits[rng.integers(len(self._portraits))]["pixels"]
            feature = PORTRAIT.head_centre + rng.uniform(-0.35, 0.35, 2) * PORTRAIT.head_px
            zoom = rng.uniform(2.6, 5) * head_px / PORTRAIT.head_px
            paste(canvas, sprite, placement(feature, at, zoom, 0, False), cv2.BORDER_REPLICATE)
        else:
            add_blob(rng, canvas, (int(at[0]), int(at[1])), head_px * rng.uniform(0.3, 0.55))

    def _add_hand(self, rng: np.random.Generator, canvas: Image, at: Array, head_px: float) -> None:
        body = self._full_lengths[rng.integers(len(self._full_lengths))]
        skin = np.argwhere(body["parts"][::2, ::2] == Part.SKIN)[:, ::-1] * 2
        limbs = skin[np.hypot(*(skin - FULL_LENGTH.head_centre).T) > 1.2 * FULL_LENGTH.head_px]
        if len(limbs):
            zoom = np.exp(rng.uniform(0.1, 1.4)) * head_px / FULL_LENGTH.head_px
            roll = rng.uniform(-np.pi, np.pi)
            headless, (x, y) = body["pixels"].copy(), map(int, FULL_LENGTH.head_centre)
            cv2.circle(headless, (x, y), int(0.9 * FULL_LENGTH.head_px), (0, 0, 0, 0), cv2.FILLED)
            paste(canvas, headless, placement(rng.choice(limbs), at, zoom, roll, False))
