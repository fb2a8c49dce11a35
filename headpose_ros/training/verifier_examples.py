"""What the verifier learns from: heads with their bodies, and the finder's false marks."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.extraction.finder import Detection, Finder
from headpose_ros.extraction.pyramid import Pyramid
from headpose_ros.extraction.tiles import TILE_PX
from headpose_ros.extraction.verifier import HEAD_ABOVE_MIDDLE_PX, HEAD_PX, INPUT_PX, body_window
from headpose_ros.files.progress import progress
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.panoramas import load_panoramas
from headpose_ros.simulation.sprites import FULL_LENGTH, PORTRAIT
from headpose_ros.training.backgrounds import Backgrounds
from headpose_ros.training.compositing import cut_off, paste, photograph, placement, random_gain
from headpose_ros.training.finder_tiles import OVERHEAD, random_lean
from headpose_ros.training.look_alikes import LookAlikes
from headpose_ros.training.scenes import TORSO, MarkedHead, Scene, coco, pedestrians, turned_window
from headpose_ros.training.sources import Sources

HEAD = np.array([(INPUT_PX - 1) / 2, (INPUT_PX - 1) / 2 - HEAD_ABOVE_MIDDLE_PX])
KINDS = {
    "photographed": 0.15,
    "pedestrian": 0.09,
    "rendered": 0.14,
    "false_mark": 0.53,
    "torso": 0.02,
    "rendered_other": 0.07,
}
HEADS = ("photographed", "pedestrian", "rendered")
MINED_TILES, LEAST_MINED = 40_000, 0.06
"""How many tiles are searched for false marks, and the least probability of one."""
DECOY_SHARE, DECOYS_KEPT = 0.5, 4000
UNTOUCHED_SHARE = 0.4
"""Of real pictures, which keep their own colours: those tell an orange from a face."""
FalseMark = tuple[Scene, Detection, Array]
"""With the axes of the tile in which it was made."""


class Candidate(NamedTuple):
    """One window, and whether it shows a head in the right place and size."""

    image: Image
    is_head: bool
    false_mark: FalseMark | None


class Candidates:
    """Draws the verifier's windows without end."""

    def __init__(self, sources: Sources, split: Split) -> None:
        self._backgrounds = Backgrounds(sources, sources.scaled(3000))
        self._bodies, self._portraits = sources.full_lengths(split), sources.portraits(split)
        self._look_alikes = LookAlikes(self._portraits, self._bodies)
        scenes, self._pedestrians = coco(sources.data, split), pedestrians(sources.data, split)
        self._photographed = [(scene, head) for scene in scenes for head in scene.heads]
        panoramas = load_panoramas(sources.data / "panoramas", held_out=split == "test")
        rooms = [Scene(Pyramid(picture), [], np.zeros((0, 2, 2))) for picture in panoramas]
        self._false_marks = list(_false_marks(sources, scenes + 3 * rooms))
        # The finder has learned these very pictures, so its surest mistakes are few, and precious.
        weights = np.array([mark.probability for _, mark, _ in self._false_marks])
        self._cumulative = np.cumsum(weights) / weights.sum()
        self.decoys: deque[FalseMark] = deque(maxlen=DECOYS_KEPT)
        """False marks that have fooled the verifier too. They come up again and again."""

    def draw(self, rng: np.random.Generator) -> Candidate:
        false_mark = None
        kind = rng.choice(list(KINDS), p=list(KINDS.values()))
        if kind == "photographed":
            image = _view(rng, *self._photographed[rng.integers(len(self._photographed))])
        elif kind in ("pedestrian", "torso"):
            scene = self._pedestrians[rng.integers(len(self._pedestrians))]
            head = scene.heads[0]
            if kind == "torso":
                place = head.centre + head.height * rng.uniform(*TORSO)
                head = MarkedHead(place, head.height * rng.uniform(0.5, 1.5))
            image = _view(rng, scene, head)
        elif kind == "false_mark":
            false_mark = self._false_marks[np.searchsorted(self._cumulative, rng.random())]
            if len(self.decoys) > DECOYS_KEPT // 10 and rng.random() < DECOY_SHARE:
                false_mark = self.decoys[rng.integers(len(self.decoys))]
            scene, mark, axes = false_mark
            image = _view(rng, scene, MarkedHead(mark.centre, mark.height), axes)
        else:
            image = self._rendered(rng, is_head=kind == "rendered")
        if kind not in ("pedestrian", "torso") and rng.random() < 0.25:  # as those are cut already
            image = cut_off(rng, image, (HEAD[0], HEAD[1]), rng.uniform(0.15, 0.9) * HEAD_PX)
        if kind.startswith("rendered") or rng.random() > UNTOUCHED_SHARE:
            image = photograph(rng, image, rng.uniform(0.42, 1) if rng.random() < 0.4 else 1.0)
        return Candidate(image, kind in HEADS, false_mark)

    def _rendered(self, rng: np.random.Generator, is_head: bool) -> Image:
        canvas = self._backgrounds.cut(rng, INPUT_PX)
        if rng.random() < 0.2:
            self._add_person(rng, canvas, _aside(rng, nearest=1.0))
        if is_head and rng.random() < 0.06:  # so near that the image ends at the shoulders
            sprite = self._portraits["pixels"][rng.integers(len(self._portraits))]
            zoom = HEAD_PX / PORTRAIT.head_px
            matrix = placement(PORTRAIT.head_centre, HEAD, zoom, random_lean(rng), False)
            paste(canvas, sprite, matrix, cv2.BORDER_REPLICATE, random_gain(rng))
        elif is_head:
            self._add_person(rng, canvas, rng.normal(0, 0.07, 2))
            if rng.random() < 0.15:
                self._add_person(
                    rng, canvas, np.abs(_aside(rng, nearest=0.9)) * [rng.choice([-1, 1]), 1]
                )
        elif rng.random() < 0.2:
            _add_digits(rng, canvas)
        elif rng.random() < 0.6:
            self._look_alikes.add(rng, canvas, HEAD, HEAD_PX)
        else:
            self._add_person(rng, canvas, np.array([rng.normal(0, 0.6), -rng.uniform(1, 7)]))
        return canvas

    def _add_person(self, rng: np.random.Generator, canvas: Image, offset: Array) -> None:
        index = rng.integers(len(self._bodies))
        is_overhead = self._bodies["elevation"][index] > OVERHEAD
        lean = rng.uniform(-np.pi, np.pi) if is_overhead else random_lean(rng)
        zoom = HEAD_PX / FULL_LENGTH.head_px * np.exp(rng.normal(0, 0.1))
        centre, mirror = HEAD + HEAD_PX * offset, rng.random() < 0.5
        matrix = placement(FULL_LENGTH.head_centre, centre, zoom, lean, mirror)
        paste(canvas, self._bodies["pixels"][index], matrix, gain=random_gain(rng))


def _add_digits(rng: np.random.Generator, canvas: Image) -> None:
    """Draws a part of the date that many cameras print into their images."""
    text, scale = "".join(rng.choice(list("0002234568-: "), 12)), rng.uniform(0.6, 2.2)
    corner = (-int(rng.integers(40)), int(HEAD[1] + scale * rng.uniform(0, 22)))
    shades, font = rng.permutation([0, 255]).tolist(), int(rng.integers(4))
    for shade, thickness in zip(shades, (5, 2), strict=True):
        cv2.putText(canvas, text, corner, font, scale, (shade,) * 3, thickness, cv2.LINE_AA)


def _aside(rng: np.random.Generator, nearest: float) -> Array:
    turn = rng.uniform(-np.pi, np.pi)
    return np.asarray(rng.uniform(nearest, 2) * np.array([np.cos(turn), np.sin(turn)]))


def _view(
    rng: np.random.Generator, scene: Scene, head: MarkedHead, axes: Array | None = None
) -> Image:
    turn = turned_window(head.centre, 1, INPUT_PX, random_lean(rng), rng.random() < 0.5).axes
    centre = head.centre + rng.normal(0, 0.07 * head.height, 2)
    height = head.height * np.exp(rng.normal(0, 0.12))
    return scene.pyramid.cut(body_window(centre, height, turn if axes is None else axes @ turn))


def _false_marks(sources: Sources, scenes: list[Scene]) -> Iterator[FalseMark]:
    rng, finder = np.random.default_rng(sources.seed), Finder(sources.models, LEAST_MINED)
    for _ in progress(range(sources.scaled(MINED_TILES)), "Mining false marks"):
        scene, step = scenes[rng.integers(len(scenes))], np.exp(rng.uniform(-0.4, 1.8))
        # A picture on its side is a new one, full of things that the finder has not learned.
        turn = rng.choice([0, 0, 1, 2, 3]) * np.pi / 2 + rng.normal(0, 0.15)
        tile = turned_window(rng.random(2) * scene.size, step, TILE_PX, turn, rng.random() < 0.5)
        for mark in finder.find(scene.pyramid, [tile])[0]:
            is_inside = ((mark.centre >= 0) & (mark.centre < scene.size)).all()
            is_head = any(is_on(mark, head) for head in scene.heads)
            if is_inside and not is_head and not scene.is_unknown(mark.centre):
                yield scene, mark, tile.axes / step


def is_on(mark: Detection, head: MarkedHead, size_ratio: float = 2.2) -> bool:
    """Tells whether a mark is in a head's place, and its size is right within this ratio."""
    is_near = math.dist(mark.centre, head.centre) < 0.7 * max(mark.height, head.height)
    return is_near and 0.99 / size_ratio < mark.height / head.height < size_ratio
