"""Training images for the finder: crowds of people who hide each other, with their heads marked."""

from collections import deque
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.extraction.finder import HEAD_RANGE_PX, STRIDE
from headpose_ros.files.progress import progress
from headpose_ros.imaging.pyramid import Window
from headpose_ros.settings import Settings
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.sprites import PORTRAIT
from headpose_ros.training.backgrounds import Backgrounds
from headpose_ros.training.compositing import cut_off, paste, photograph, placement
from headpose_ros.training.extras import Extras, beside, random_lean
from headpose_ros.training.look_alikes import LookAlikes
from headpose_ros.training.marks import with_judged_heads
from headpose_ros.training.scenes import Scene, coco, pedestrians, turned_window
from headpose_ros.training.sources import Sources

TILE = 96
CELLS = np.dstack(np.meshgrid(*[np.arange(0, TILE, STRIDE)] * 2))
CLEARLY_VISIBLE, CLEARLY_HIDDEN = 0.55, 0.25
"""Between these shares of a head, the cnn is free to answer either way."""
FOUND_FROM = 0.4
"""The finder has to mark a head of which so much shows, even if its direction does not."""
DECOY_SHARE, DECOYS_KEPT = 0.15, 3000
REAL_HEAD_SHARE, REAL_PLACE_SHARE = 0.27, 0.38
NEIGHBOUR_SHARE, CUT_SHARE = 0.4, 0.25
ROUGH = 0.3


@dataclass(frozen=True)
class DrawnHead:
    """A head in a tile, with the share of it that nobody hides."""

    centre: Array
    height: float
    visible: float = 1.0
    exactness: float = 1.0
    """How much its place and size count. Those in photographs are rough."""


@dataclass(frozen=True, eq=False)
class Tile:
    """One training image, its heads, and the cells of which nothing is known."""

    image: Image
    heads: list[DrawnHead]
    unknown: Array = field(default_factory=lambda: np.zeros(CELLS.shape[:2], bool))


class Tiles:
    """Draws tiles without end: a real scene or a background, and rendered people before it."""

    def __init__(self, sources: Sources, split: Split) -> None:
        self._backgrounds = Backgrounds(sources, sources.scaled(8000))
        labeller = Settings(models=sources.models.folder)
        scenes = progress(coco(sources.data, split), "Labelling")
        self._scenes = [with_judged_heads(scene, labeller) for scene in scenes]
        self._real_heads = [
            [(scene, head) for scene in scenes for head in scene.heads]
            for scenes in (self._scenes, pedestrians(sources.data, split))
        ]
        self._extras = Extras(sources, split)
        self._portraits = sources.portraits(split)["pixels"]
        self._look_alikes = LookAlikes(sources.portraits(split), sources.full_lengths(split))
        self.decoys: deque[Tile] = deque(maxlen=DECOYS_KEPT)
        """Backdrops in which the finder has made a false mark. They come up again and again."""

    def draw(self, rng: np.random.Generator) -> tuple[Tile, Tile]:
        """Returns a tile, and its backdrop alone."""
        backdrop = self._backdrop(rng)
        canvas, heads = backdrop.image.copy(), backdrop.heads
        if not heads and rng.random() < 0.08:
            self._add_close_up(rng, canvas)
        elif not heads and rng.random() < 0.2:
            self._look_alikes.add(rng, canvas, rng.uniform(0, TILE, 2), rng.uniform(15, 26))
        typical = np.exp(rng.uniform(*np.log(HEAD_RANGE_PX)))
        crowd = rng.choice(6, p=[0.22, 0.28, 0.22, 0.14, 0.08, 0.06])
        for _ in range(crowd if not heads else rng.random() < 0.4):
            heads = self._add_person(rng, canvas, heads, typical * np.exp(rng.normal(0, 0.18)))
        if heads and rng.random() < CUT_SHARE:
            centre = heads[-1].centre.clip(0, TILE - 1)
            uncut, canvas = canvas, cut_off(rng, canvas, (centre[0], centre[1]), 1)
            changed = (canvas != uncut).any(axis=2) * np.uint8(255)
            heads = [*(_behind(changed, head) for head in heads[:-1]), heads[-1]]
        resolution = rng.uniform(min(1, 10 / typical), 1) if rng.random() < 0.3 else 1.0
        return Tile(photograph(rng, canvas, resolution), heads, backdrop.unknown), backdrop

    def _backdrop(self, rng: np.random.Generator) -> Tile:
        if len(self.decoys) > 100 and rng.random() < DECOY_SHARE:
            return self.decoys[rng.integers(len(self.decoys))]
        chance, mirror = rng.random(), rng.random() < 0.5
        if chance < REAL_HEAD_SHARE:
            heads = self._real_heads[rng.random() < 0.4]
            scene, head = heads[rng.integers(len(heads))]
            step = head.height / np.exp(rng.uniform(*np.log(HEAD_RANGE_PX)))
            centre = head.centre + step * rng.uniform(-0.4, 0.4, 2) * TILE
            window = turned_window(centre, step, TILE, random_lean(rng), mirror)
            widened = window.axes * [np.exp(rng.normal(0, 0.1)), 1]
            return _view(scene, replace(window, axes=widened))
        if chance < REAL_HEAD_SHARE + REAL_PLACE_SHARE:
            scene = self._scenes[rng.integers(len(self._scenes))]
            centre, step = rng.random(2) * scene.size, np.exp(rng.uniform(-0.4, 2))
            return _view(scene, turned_window(centre, step, TILE, random_lean(rng), mirror))
        return Tile(self._backgrounds.cut(rng, TILE), [])

    def _add_person(
        self, rng: np.random.Generator, canvas: Image, heads: list[DrawnHead], height: float
    ) -> list[DrawnHead]:
        # Some heads are above the tile, so that it shows only hands, knees and shoes.
        above = rng.uniform(0, 6) * height + TILE / 2 if rng.random() < 0.2 else 0
        centre = rng.uniform(2, TILE - 2, 2) - [0, above]
        if heads and rng.random() < NEIGHBOUR_SHARE:
            height = heads[-1].height * np.exp(rng.normal(0.05, 0.15))
            centre = heads[-1].centre + height * beside(rng) * rng.uniform(0.75, 1)
        alpha, is_real = self._extras.add(rng, canvas, centre, height)
        drawn = DrawnHead(centre, height, exactness=ROUGH if is_real else 1)
        return [*(_behind(alpha, head) for head in heads), drawn]

    def _add_close_up(self, rng: np.random.Generator, canvas: Image) -> None:
        """Draws a head too large for this level of the pyramid. Its ear or its eye is no head."""
        zoom = rng.uniform(1.6, 5) * HEAD_RANGE_PX[1] / PORTRAIT.head_px
        matrix = placement(PORTRAIT.head_centre, rng.uniform(0, TILE, 2), zoom, 0, False)
        sprite = self._portraits[rng.integers(len(self._portraits))]
        paste(canvas, sprite, matrix, cv2.BORDER_REPLICATE)


def _view(scene: Scene, window: Window) -> Tile:
    middle, to_tile = (TILE - 1) / 2, np.linalg.inv(window.axes)
    heads = [
        DrawnHead(
            middle + to_tile @ (head.centre - window.centre), head.height / window.step, 1, ROUGH
        )
        for head in scene.heads
    ]
    heads = [head for head in heads if np.abs(head.centre - middle).max() < middle + head.height]
    unknown = scene.is_unknown(window.centre + (CELLS - middle) @ window.axes.T)
    return Tile(scene.pyramid.cut(window), heads, unknown)


def _behind(alpha: Array, head: DrawnHead) -> DrawnHead:
    side, centre = max(1, int(0.7 * head.height)), head.centre.clip(0, TILE - 1).tolist()
    cover = float(cv2.getRectSubPix(alpha, (side, side), centre).mean() / 255)
    return replace(head, visible=head.visible * (1 - cover))


def targets(tile: Tile) -> Array:
    """Returns per cell: is a head, counts, its box counts, x and y offset in cells, log height."""
    target = np.zeros((6, *CELLS.shape[:2]), np.float32)
    target[1] = ~tile.unknown
    smallest, largest = HEAD_RANGE_PX
    nearest = np.full(CELLS.shape[:2], np.inf)
    for head in tile.heads:
        if head.visible < CLEARLY_HIDDEN or head.height > 1.5 * largest:
            continue
        offset = head.centre - CELLS
        distance = np.hypot(offset[..., 0], offset[..., 1])
        target[1][(distance < max(STRIDE, 0.45 * head.height)) & (target[0] == 0)] = 0
        in_range = 0.9 * smallest <= head.height <= 1.1 * largest
        is_inside = head.centre.min() >= 0 and head.centre.max() < TILE
        if in_range and is_inside and head.visible > FOUND_FROM:
            core = distance < max(0.85 * STRIDE, 0.2 * head.height)
            # Cells around the core vote too, so they have to point at one head and not between two.
            own = (core | (distance < 0.35 * head.height)) & (distance < nearest)
            nearest[own], target[:2, core] = distance[own], 1
            target[2, own] = head.exactness * np.where(core[own], 1, 0.4)
            target[3:5, own] = offset[own].T / STRIDE
            target[5, own] = np.log(head.height / smallest)
    return target
