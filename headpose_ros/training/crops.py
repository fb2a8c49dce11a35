"""Crops as the extractor would cut them, composed from rendered portraits."""

from dataclasses import dataclass

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.extraction.ellipse import AROUND_FINDER, CENTRED, MAP_PX, MIDDLE, EllipseAligner
from headpose_ros.geometry import angles
from headpose_ros.geometry.head import CROP_HEAD_PX, CROP_PX
from headpose_ros.observations import HeadCrop, Sighting
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.renderer import Part
from headpose_ros.simulation.sprites import PORTRAIT
from headpose_ros.training.backgrounds import Backgrounds
from headpose_ros.training.compositing import paste, photograph, placement, random_gain
from headpose_ros.training.photographs import with_other_skin
from headpose_ros.training.scenes import MarkedHead, Scene, turned_window
from headpose_ros.training.sources import Sources

CENTRE_ERROR, SIZE_ERROR = 0.045, 0.07
"""The finder's, as shares of a head's height."""
HEAD_RANGE_PX = (10, 80)
UPRIGHT_DEG = {"elevation": 60, "tilt": 50, "roll": 30}


@dataclass(frozen=True, eq=False)
class Example:
    """One crop, and the truth about it."""

    crop: HeadCrop
    person: str
    pan: float
    tilt: float
    parts: Array
    """What each pixel of the crop shows, as `renderer.Part`."""


class Examples:
    """Draws crops of people who are about upright, as the papers' methods assume."""

    def __init__(
        self, sources: Sources, split: Split, real: Array | None = None, real_share: float = 0.45
    ) -> None:
        """This share of the crops is cut from the `real` portraits, if there are any."""
        self._real, self._real_share = real, real_share
        self.backgrounds = Backgrounds(sources, sources.scaled(4000))
        self._portraits = sources.portraits(split)
        limits = [np.abs(self._portraits[a]) < np.radians(deg) for a, deg in UPRIGHT_DEG.items()]
        self._upright = np.flatnonzero(np.all(limits, axis=0))

    def __len__(self) -> int:
        return len(self._upright)

    def people(self) -> Array:
        """Returns the rendered person of each index."""
        return np.asarray(self._portraits["person"][self._upright])

    def draw(
        self, rng: np.random.Generator, index: int, ellipse: bool = False, camouflage: bool = False
    ) -> Example:
        """Returns a crop, if asked aligned by the ellipse or before a wall of its hair's colour."""
        portrait = self._portraits[self._upright[index % len(self)]]
        if is_real := self._real is not None and rng.random() < self._real_share:
            portrait = self._real[rng.integers(len(self._real))]
        mirror = bool(rng.random() < 0.5)
        matrix = misplacement(rng, mirror, 1.0, rng.normal(0, 0.04))
        canvas, pixels, gain = (
            self.backgrounds.cut(rng, CROP_PX),
            portrait["pixels"],
            random_gain(rng),
        )
        if is_real and (camouflage or rng.random() < 0.3):
            outline = cv2.blur((portrait["parts"] != Part.NOBODY).astype(np.float32), (2, 2))
            pixels = with_other_skin(rng, (pixels * outline[..., None]).astype(np.uint8))
        if camouflage and len(hair := pixels[portrait["parts"] == Part.HAIR]):
            wall = np.full_like(canvas, (gain * np.median(hair[:, :3], axis=0)).clip(0, 255))
            canvas = cv2.addWeighted(wall, rng.normal(0.95, 0.08), canvas, rng.uniform(0, 0.08), 0)
        paste(canvas, pixels, matrix, cv2.BORDER_REPLICATE, gain)
        image = photograph(rng, canvas, random_resolution(rng))
        parts = cv2.warpAffine(
            portrait["parts"],
            matrix,
            (CROP_PX, CROP_PX),
            None,
            cv2.INTER_NEAREST,
            cv2.BORDER_REPLICATE,
        )
        fitted = CENTRED
        if ellipse:
            unbiased = AROUND_FINDER._replace(scale=1.0)
            fitted = EllipseAligner(unbiased).align(image, _foreground(rng, parts))
        ray = -angles.direction(0, float(portrait["elevation"]))
        crop = HeadCrop(Sighting(index, ray, angular_size=0.05, probability=1.0), image, fitted)
        pan = float(portrait["pan"]) * (-1 if mirror else 1)
        return Example(crop, str(portrait["person"]), pan, float(portrait["tilt"]), parts)

    def draw_all(self, seed: int, count: int, ellipse_share: float) -> list[Example]:
        rng = np.random.default_rng(seed)
        return [self.draw(rng, index, rng.random() < ellipse_share) for index in range(count)]


def misplacement(rng: np.random.Generator, mirror: bool, clumsiness: float, lean: float) -> Array:
    """Returns the matrix from a portrait to a crop that misses its head as the finder does."""
    centre = MIDDLE + rng.normal(0, clumsiness * CENTRE_ERROR * CROP_HEAD_PX, 2)
    zoom = CROP_HEAD_PX / PORTRAIT.head_px * np.exp(rng.normal(0, clumsiness * SIZE_ERROR))
    return placement(PORTRAIT.head_centre, centre, zoom, lean, mirror)


def scene_crop(
    rng: np.random.Generator, scene: Scene, head: MarkedHead, mirror: bool, resolution: float
) -> Image:
    """Returns a crop of a real head, a little misplaced and through another camera."""
    centre = head.centre + rng.normal(0, CENTRE_ERROR * head.height, 2)
    step = head.height / CROP_HEAD_PX * np.exp(rng.normal(0, SIZE_ERROR))
    image = scene.pyramid.cut(turned_window(centre, step, CROP_PX, rng.normal(0, 0.1), mirror))
    return photograph(rng, image, resolution if resolution < 0.8 * step else 1.0)


def random_resolution(rng: np.random.Generator, heads_px: tuple[int, int] = HEAD_RANGE_PX) -> float:
    return min(1.0, float(np.exp(rng.uniform(*np.log(heads_px)))) / CROP_HEAD_PX)


def _foreground(rng: np.random.Generator, parts: Array) -> Array:
    """Returns the outline with holes and specks, or nothing, as for someone who sits still."""
    flaws = cv2.resize(rng.normal(0, rng.uniform(20, 120), (8, 8)), (MAP_PX, MAP_PX))
    alpha = (parts != Part.NOBODY) * np.uint8(255)
    return np.asarray((cv2.resize(alpha, (MAP_PX, MAP_PX)) + flaws > 110) & (rng.random() < 0.7))
