"""What the cnn learns from: rendered heads, real ones, and things that are no heads."""

from dataclasses import dataclass, field
from functools import partial
from math import nan

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.extraction.ellipse import MIDDLE
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import ray_axes
from headpose_ros.geometry.head import CROP_HEAD_PX, CROP_PX
from headpose_ros.geometry.orientation import crown_of
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.sprites import FULL_LENGTH, PORTRAIT
from headpose_ros.training import scenes
from headpose_ros.training.backgrounds import Backgrounds
from headpose_ros.training.compositing import cut_off, paste, photograph, placement, random_gain
from headpose_ros.training.crops import (
    misplacement,
    random_resolution,
    scene_crop,
)
from headpose_ros.training.finder_tiles import CLEARLY_HIDDEN, CLEARLY_VISIBLE
from headpose_ros.training.look_alikes import LookAlikes
from headpose_ros.training.photographs import cut_out, pointing04, with_other_skin
from headpose_ros.training.sources import Sources

POSED_SHARE, SCENE_SHARE, NO_HEAD_SHARE = 0.09, 0.12, 0.04
SHAVED_SHARE = 0.17
HEADS_PX = (7, 70)
"""Reaches below the smallest heads that are followed, since errors gather at a range's end."""
FACE = slice(round(MIDDLE - 0.35 * CROP_HEAD_PX), round(MIDDLE + 0.35 * CROP_HEAD_PX))


@dataclass(frozen=True)
class Lesson:
    """One crop with what is known about it. NaN marks what is not taught."""

    image: Image
    is_head: float
    elevation: float
    axes: Array = field(default_factory=lambda: np.full((2, 3), nan))
    """The directions of the face and the crown, in a frame with the camera at azimuth 0."""
    rough_pans: tuple[float, ...] = ()
    pan_doubt: float = 0.0
    """Where the axes are not known, the pan may be known to be this near to a rough one."""


class Lessons:
    """Draws lessons without end."""

    def __init__(self, sources: Sources, split: Split) -> None:
        self._resolution = partial(random_resolution, heads_px=HEADS_PX)
        self.backgrounds = Backgrounds(sources, sources.scaled(4000))
        self._portraits, self._shaved = sources.portraits(split), sources.shaved_portraits(split)
        self._bodies = sources.full_lengths(split)["pixels"]
        self._look_alikes = LookAlikes(self._portraits, sources.full_lengths(split))
        self._posed = pointing04(sources.data / "heads" / "pointing04", split, max_tilt_deg=60)
        self._cut_outs = [cut_out(photo.image) for photo in self._posed]
        self._scene_heads = [
            [(scene, head) for scene in read(sources.data, split) for head in scene.heads]
            for read in (scenes.coco, scenes.pedestrians)
        ]

    def draw(self, rng: np.random.Generator) -> Lesson:
        canvas, chance = self.backgrounds.cut(rng, CROP_PX), rng.random()
        if chance < POSED_SHARE:
            return self._posed_head(rng, canvas)
        if chance < POSED_SHARE + SCENE_SHARE:
            return self._scene_head(rng)
        if chance > 1 - NO_HEAD_SHARE:
            return self._no_head(rng, canvas)
        return self._rendered_head(rng, canvas)

    def _no_head(self, rng: np.random.Generator, canvas: Image) -> Lesson:
        if rng.random() < 0.55:
            self._look_alikes.add(rng, canvas, rng.normal(MIDDLE, 2, 2), CROP_HEAD_PX)
        elif rng.random() < 0.6:
            self._add_bystander(rng, canvas, nearest=0.6, lowest=7)
        return Lesson(photograph(rng, canvas, self._resolution(rng)), 0, rng.uniform(-0.1, 1))

    def _rendered_head(self, rng: np.random.Generator, canvas: Image) -> Lesson:
        portraits = self._shaved if rng.random() < SHAVED_SHARE else self._portraits
        portrait, mirror = portraits[rng.integers(len(portraits))], rng.random() < 0.5
        if rng.random() < 0.12:
            self._add_bystander(rng, canvas, nearest=0.3, lowest=2)
        matrix = misplacement(rng, mirror, 1.0 if rng.random() < 0.75 else 2.2, _lean(rng))
        paste(canvas, portrait["pixels"], matrix, cv2.BORDER_REPLICATE, random_gain(rng))
        visible = 1.0
        if rng.random() < 0.08:
            cover = self._add_bystander(rng, canvas, nearest=0.5, lowest=2)
            visible -= cover[FACE, FACE].mean() / 255
        elif rng.random() < 0.06:
            canvas = cut_off(rng, canvas, (MIDDLE, MIDDLE), 0.15 * CROP_HEAD_PX)
        seen = 1 if visible > CLEARLY_VISIBLE else nan
        pan, tilt, roll, elevation = (
            float(portrait[a]) for a in ("pan", "tilt", "roll", "elevation")
        )
        return Lesson(
            image=photograph(rng, canvas, self._resolution(rng)),
            is_head=0 if visible < CLEARLY_HIDDEN else seen,
            elevation=elevation,
            axes=seen * _axes_as_placed(pan, tilt, roll, elevation, matrix),
        )

    def _posed_head(self, rng: np.random.Generator, canvas: Image) -> Lesson:
        index, mirror = rng.integers(len(self._posed)), rng.random() < 0.5
        photo = self._posed[index]
        sprite = cv2.cvtColor(photo.image, cv2.COLOR_BGR2BGRA)
        if rng.random() < 0.75:
            sprite = with_other_skin(rng, self._cut_outs[index])
        matrix = misplacement(rng, mirror, 1.6, _lean(rng))
        paste(canvas, sprite, matrix, cv2.BORDER_REPLICATE)
        image = photograph(rng, canvas, self._resolution(rng) * rng.uniform(0.8, 1))
        return Lesson(image, 1, 0.0, _axes_as_placed(photo.pan, photo.tilt, 0, 0, matrix))

    def _scene_head(self, rng: np.random.Generator) -> Lesson:
        heads = self._scene_heads[rng.integers(2)]
        (scene, head), mirror = heads[rng.integers(len(heads))], rng.random() < 0.5
        elevation = rng.uniform(0, 0.5) if scene.is_pedestrian else rng.normal(0.05, 0.12)
        pans = tuple(-pan if mirror else pan for pan in head.pans)
        image = scene_crop(rng, scene, head, mirror, self._resolution(rng))
        return Lesson(image, 1, elevation, rough_pans=pans, pan_doubt=head.pan_doubt)

    def _add_bystander(
        self, rng: np.random.Generator, canvas: Image, nearest: float, lowest: float
    ) -> Array:
        """Draws someone whose head is at least `nearest` heads off, and at most `lowest` above."""
        offset = np.zeros(2)
        while np.hypot(*offset) < nearest:
            offset = np.array([rng.normal(0, 0.7), rng.uniform(-lowest * rng.random(), 0.9)])
        height = CROP_HEAD_PX * np.exp(rng.normal(0, 0.25))
        framing, sprites = FULL_LENGTH, self._bodies
        if offset[1] > -0.2 and abs(offset[0]) < 0.4:  # here a portrait is enough, and sharper
            framing, sprites = PORTRAIT, self._portraits["pixels"]
        sprite = sprites[rng.integers(len(sprites))]
        centre, zoom = MIDDLE + offset * height, height / framing.head_px
        return paste(canvas, sprite, placement(framing.head_centre, centre, zoom, 0, False))


def _lean(rng: np.random.Generator) -> float:
    return float(rng.normal(0, 0.06 if rng.random() < 0.85 else 0.35))


def _axes_as_placed(pan: float, tilt: float, roll: float, elevation: float, matrix: Array) -> Array:
    """Turning or mirroring a picture turns or mirrors its head about the line of sight."""
    to_view, in_view = ray_axes(-angles.direction(0, elevation)), np.eye(3)
    in_view[:2, :2] = matrix[:, :2] / np.hypot(*matrix[0, :2])
    axes = np.array([angles.direction(pan, tilt), crown_of(pan, tilt, roll)])
    return np.asarray(axes @ to_view.T @ in_view.T @ to_view)
