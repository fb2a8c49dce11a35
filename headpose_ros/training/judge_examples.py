"""What the judge learns from: heads with their bodies, and whatever the finder may mark."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.extraction.finder import Detection, Finder
from headpose_ros.extraction.judge import HEAD_ABOVE_MIDDLE_PX, HEAD_PX, INPUT_PX, body_window
from headpose_ros.extraction.tiles import TILE_PX
from headpose_ros.files.progress import progress
from headpose_ros.imaging.pyramid import Pyramid
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.panoramas import load_panoramas
from headpose_ros.simulation.sprites import PORTRAIT
from headpose_ros.training.backgrounds import Backgrounds
from headpose_ros.training.compositing import cut_off, paste, photograph, placement, random_gain
from headpose_ros.training.extras import Extras, beside, random_lean
from headpose_ros.training.look_alikes import LookAlikes
from headpose_ros.training.photographs import with_other_skin
from headpose_ros.training.real_heads import posed_portraits
from headpose_ros.training.scenes import TORSO, MarkedHead, Scene, coco, pedestrians, turned_window
from headpose_ros.training.sources import Sources

HEAD = np.array([(INPUT_PX - 1) / 2, (INPUT_PX - 1) / 2 - HEAD_ABOVE_MIDDLE_PX])
ON_HEAD = tuple(slice(int(at) - HEAD_PX // 3, int(at) + HEAD_PX // 3) for at in HEAD[::-1])
HEADS = {"photographed": 0.14, "pedestrian": 0.07, "rendered": 0.125, "close_up": 0.015}
OTHERS = {"false_mark": 0.39, "near_miss": 0.11, "torso": 0.04, "rendered_other": 0.11}
KINDS = HEADS | OTHERS
MINED_TILES, LEAST_MINED = 25_000, 0.12
"""How many tiles are searched for false marks, and the least probability of one."""
UNTOUCHED_SHARE = 0.5
"""Of real pictures, which keep their own colours: those tell an orange from a face."""
CENTRE_ERROR, SIZE_ERROR = 0.09, 0.15
"""The finder's on hard heads, as shares of a head's height."""
FalseMark = tuple[Scene, Detection, Array]
"""With the axes of the tile in which it was made."""


class Candidates:
    """Draws the judge's windows without end."""

    def __init__(self, sources: Sources, split: Split) -> None:
        self._seed, self._extras = sources.seed, Extras(sources, split)
        self._backgrounds = Backgrounds(sources, sources.scaled(3000))
        self._portraits = sources.portraits(split)
        self._posed = posed_portraits(sources.data, split, max_tilt_deg=90)
        self._look_alikes = LookAlikes(self._portraits, sources.full_lengths(split))
        scenes, self._pedestrians = coco(sources.data, split), pedestrians(sources.data, split)
        self._photographed = [(scene, head) for scene in scenes for head in scene.heads]
        panoramas = load_panoramas(sources.data / "panoramas", held_out=split == "test")
        rooms = [Scene(Pyramid(picture), [], np.zeros((0, 2, 2))) for picture in panoramas]
        self._false_marks = list(_false_marks(sources, scenes + 3 * rooms))
        # The finder has learned these very pictures, so its surest mistakes are few, and precious.
        self._cumulative = np.cumsum([mark.probability**2 for _, mark, _ in self._false_marks])

    def draw(self, subject: int, view: int) -> tuple[Image, bool]:
        """Returns a window, and whether it shows a head in the right place and size."""
        choice = np.random.default_rng([self._seed, 0, subject])
        rng = np.random.default_rng([self._seed, 1, view])
        kind = choice.choice(list(KINDS), p=list(KINDS.values()))
        is_composed = kind in ("rendered", "close_up", "rendered_other")
        image = self._composed(choice, kind) if is_composed else self._real(choice, rng, kind)
        if rng.random() < 0.1:
            crowded = image.copy()
            cover, _ = self._extras.add(
                rng, crowded, HEAD + HEAD_PX * beside(rng) * _gap(kind), HEAD_PX
            )
            image = crowded if cover[ON_HEAD].mean() < 255 / 2 else image
        if kind not in ("pedestrian", "torso") and rng.random() < 0.3:  # as those are cut already
            image = cut_off(rng, image, (HEAD[0], HEAD[1]), rng.uniform(0.1, 0.8) * HEAD_PX)
        if is_composed or rng.random() > UNTOUCHED_SHARE:
            poor = photograph(rng, image, rng.uniform(0.36, 1) if rng.random() < 0.45 else 1.0)
            # A head that the exposure has wiped out would teach that anything may be one.
            image = poor if _contrast(poor) > _contrast(image) / 2 else image
        return image, kind in HEADS

    def _real(self, choice: np.random.Generator, rng: np.random.Generator, kind: str) -> Image:
        axes: Array = np.eye(2)
        scene: Scene
        if kind == "false_mark":
            index = np.searchsorted(self._cumulative, choice.uniform(0, self._cumulative[-1]))
            scene, mark, axes = self._false_marks[index]
            head = MarkedHead(mark.centre, mark.height)
        elif kind == "photographed":
            scene, head = self._photographed[choice.integers(len(self._photographed))]
        elif kind == "near_miss":
            scene, head = self._near_miss(choice)
        else:
            scene = self._pedestrians[choice.integers(len(self._pedestrians))]
            head = scene.heads[0]
            if kind == "torso":
                place = head.centre + head.height * choice.uniform(*TORSO)
                if choice.random() < 0.5:  # where long hair and hoods hang
                    place = head.centre + head.height * choice.uniform([-0.2, 0.75], [0.2, 1.2])
                head = MarkedHead(place, head.height * choice.uniform(0.6, 1.3))
        lean = rng.uniform(-np.pi, np.pi) if rng.random() < 0.1 else random_lean(rng)
        turn = turned_window(head.centre, 1, INPUT_PX, lean, rng.random() < 0.5).axes
        return scene.pyramid.cut(body_window(*_misplaced(rng, head), axes @ turn))

    def _near_miss(self, rng: np.random.Generator) -> tuple[Scene, MarkedHead]:
        """Returns a place on a hand, a shoulder, an ear, or the wall beside a head."""
        while True:
            scene, head = self._photographed[rng.integers(len(self._photographed))]
            place = head.centre + head.height * rng.normal([0, 0.8], 1.0)
            mark = Detection(place[0], place[1], head.height * np.exp(rng.uniform(-2.2, 0.4)), 1)
            if mark.height > 8 and is_false(mark, scene):
                return scene, MarkedHead(place, mark.height)

    def _composed(self, rng: np.random.Generator, kind: str) -> Image:
        canvas = self._backgrounds.cut(rng, INPUT_PX)
        centre, height = _misplaced(rng, MarkedHead(HEAD, HEAD_PX))
        for _ in range(rng.choice(3, p=[0.65, 0.25, 0.1])):
            self._extras.add(rng, canvas, HEAD + height * beside(rng) * _gap(kind), height)
        if kind == "rendered":
            self._extras.add(rng, canvas, centre, height)
        elif kind == "close_up":  # so near that the image ends at the shoulders
            sprite = self._portraits["pixels"][rng.integers(len(self._portraits))]
            if rng.random() < 0.6:
                sprite = with_other_skin(rng, self._posed[rng.integers(len(self._posed))])
            zoom, lean = height / PORTRAIT.head_px, random_lean(rng)
            matrix = placement(PORTRAIT.head_centre, centre, zoom, lean, rng.random() < 0.5)
            paste(canvas, sprite, matrix, cv2.BORDER_REPLICATE, random_gain(rng))
        elif rng.random() < 0.1:
            _add_digits(rng, canvas)
        elif rng.random() < 0.45:
            self._look_alikes.add(rng, canvas, HEAD, HEAD_PX)
        elif rng.random() < 0.8:
            offset = np.array([rng.normal(0, 0.5), -0.75 - 5 * rng.random() ** 3])
            self._extras.add(rng, canvas, HEAD + height * offset, height)
        return canvas


def _contrast(image: Image) -> float:
    return float(cv2.blur(image, (3, 3))[ON_HEAD].std(axis=(0, 1)).mean())


def _gap(kind: str) -> float:
    """A neighbour may overlap a head, but has to keep off a place that counts as empty."""
    return 1.0 if kind in HEADS else 1.7


def _misplaced(rng: np.random.Generator, head: MarkedHead) -> tuple[Array, float]:
    centre = head.centre + rng.normal(0, CENTRE_ERROR * head.height, 2)
    return centre, head.height * np.exp(rng.normal(0, SIZE_ERROR))


def _add_digits(rng: np.random.Generator, canvas: Image) -> None:
    """Draws a part of the date that many cameras print into their images."""
    text, scale = "".join(rng.choice(list("0002234568-: "), 12)), rng.uniform(0.6, 2.2)
    corner = (-int(rng.integers(40)), int(HEAD[1] + scale * rng.uniform(0, 22)))
    shades, font = rng.permutation([0, 255]).tolist(), int(rng.integers(4))
    for shade, thickness in zip(shades, (5, 2), strict=True):
        cv2.putText(canvas, text, corner, font, scale, (shade,) * 3, thickness, cv2.LINE_AA)


def _false_marks(sources: Sources, scenes: list[Scene]) -> Iterator[FalseMark]:
    rng, finder = np.random.default_rng(sources.seed), Finder(sources.models, LEAST_MINED)
    for _ in progress(range(sources.scaled(MINED_TILES)), "Mining false marks"):
        # As in a camera's search, most tiles are fine, and a few hold the whole picture.
        scene, step = scenes[rng.integers(len(scenes))], np.exp(min(rng.exponential(0.9), 4) - 0.4)
        # A picture on its side is a new one, full of things that the finder has not learned.
        turn = rng.choice([0, 0, 1, 2, 3]) * np.pi / 2 + rng.normal(0, 0.15)
        tile = turned_window(rng.random(2) * scene.size, step, TILE_PX, turn, rng.random() < 0.5)
        for mark in finder.find(scene.pyramid, [tile])[0]:
            if is_false(mark, scene):
                yield scene, mark, tile.axes / step


def is_false(mark: Detection, scene: Scene) -> bool:
    is_inside = ((mark.centre >= 0) & (mark.centre < scene.size)).all()
    is_on_head = any(
        math.dist(mark.centre, head.centre) < 0.7 * max(mark.height, head.height)
        and abs(math.log(mark.height / head.height)) < math.log(2.2)
        for head in scene.heads
    )
    return bool(is_inside and not is_on_head and not scene.is_unknown(mark.centre))
