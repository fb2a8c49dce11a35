"""Pairs of crops of one real head, whose pose is unknown but differs by a known nod.

They teach the cnn that a real head's pose follows its nod, and not its place in the crop, its
skin, its wall or its resolution.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array, Image
from headpose_ros.geometry.head import CROP_PX
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.sprites import PORTRAIT
from headpose_ros.training.backgrounds import Backgrounds
from headpose_ros.training.compositing import paste, photograph
from headpose_ros.training.crops import misplacement, random_resolution
from headpose_ros.training.photographs import with_other_skin
from headpose_ros.training.real_heads import candid_portraits, oval, posed_portraits
from headpose_ros.training.sources import Sources

LEAST_HEAD_PX = 24
NOD_SIGMA, LEAN_SIGMA = np.radians(9), np.radians(9)
HALF_AXES_HEADS = np.array([0.42, 0.6, 0.45])
"""Of the ellipsoid on which a picture of a head is turned: across, down and towards the camera."""


@dataclass(frozen=True, eq=False)
class Twin:
    """One of the two crops."""

    image: Image
    turn: Array
    """3 × 3, from the photograph's pose to the crop's, as right, down and away."""


class Twins:
    """Draws pairs without end: a plain crop, and a poor one."""

    def __init__(self, sources: Sources, split: Split, backgrounds: Backgrounds) -> None:
        self._backgrounds = backgrounds
        self._posed = posed_portraits(sources.data, split, max_tilt_deg=30)
        self._candid = candid_portraits(sources.data, split, LEAST_HEAD_PX)
        self._places = np.dstack(np.meshgrid(*map(np.arange, PORTRAIT.size))).astype(np.float32)
        offsets = (self._places - PORTRAIT.head_centre) / PORTRAIT.head_px / HALF_AXES_HEADS[:2]
        relief = np.sqrt((1 - (offsets**2).sum(axis=2)).clip(0)).astype(np.float32)
        self._depths_px = cv2.blur(relief, (5, 5)) * float(HALF_AXES_HEADS[2] * PORTRAIT.head_px)

    def draw(self, rng: np.random.Generator) -> tuple[Twin, Twin]:
        heads = self._posed if rng.random() < 0.2 else self._candid
        plain = poor = heads[rng.integers(len(heads))]
        if rng.random() < 0.4:
            poor = with_other_skin(rng, oval(plain, 1.15))
        mirror = rng.random() < 0.5
        resolution = random_resolution(rng) if rng.random() < 0.6 else 1.0
        first, second = (self._crop(rng, head, mirror) for head in (plain, poor))
        if rng.random() < 0.4:  # or a clean picture would give the plain one away
            first = replace(first, image=photograph(rng, first.image))
        return first, replace(second, image=photograph(rng, second.image, resolution))

    def _crop(self, rng: np.random.Generator, head: Array, mirror: bool) -> Twin:
        nod, lean = rng.normal(0, [NOD_SIGMA, LEAN_SIGMA]).tolist()
        across, down = cv2.split(self._places)
        nodded = cv2.remap(head, across, down - nod * self._depths_px, cv2.INTER_LINEAR)
        canvas = self._backgrounds.cut(rng, CROP_PX)
        paste(canvas, nodded, misplacement(rng, mirror, 1.3, lean), cv2.BORDER_REPLICATE)
        turn = Rotation.from_euler("xz", [nod, lean]).as_matrix()
        return Twin(canvas, turn)
