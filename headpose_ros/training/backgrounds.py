"""What stands behind people in training images: photographs, walls and head-like clutter."""

import cv2
import numpy as np

from headpose_ros.arrays import Image
from headpose_ros.simulation.panoramas import load_panoramas, random_view
from headpose_ros.training.scenes import Scene, coco, turned_window
from headpose_ros.training.sources import Sources

SIDE = 192
SCENE_SHARE, BRIGHT_WALL_SHARE = 0.4, 0.1


class Backgrounds:
    """A pool of pictures that hold no head."""

    def __init__(self, sources: Sources, count: int) -> None:
        rng = np.random.default_rng(sources.seed)
        panoramas = load_panoramas(sources.data / "panoramas", held_out=False)
        scenes = coco(sources.data, "train")
        self._pool = [_background(rng, panoramas, scenes) for _ in range(count)]

    def cut(self, rng: np.random.Generator, side: int) -> Image:
        x, y = rng.integers(SIDE - side + 1, size=2)
        return self._pool[rng.integers(len(self._pool))][y : y + side, x : x + side].copy()


def _headless_view(rng: np.random.Generator, scenes: list[Scene]) -> Image | None:
    for _ in range(20):
        scene, step = scenes[rng.integers(len(scenes))], np.exp(rng.uniform(-1, 0.5))
        centre = scene.size / 2 + rng.uniform(-0.5, 0.5, 2) * (scene.size - step * SIDE).clip(0)
        gaps = [np.abs(head.centre - centre).max() - head.height for head in scene.heads]
        unknown = np.abs(scene.unknown.mean(axis=1) - centre) - np.ptp(scene.unknown, axis=1) / 2
        if min([*gaps, *unknown.max(axis=1), np.inf]) > step * SIDE / 2:
            return scene.pyramid.cut(turned_window(centre, step, SIDE, 0, rng.random() < 0.5))
    return None


def _background(rng: np.random.Generator, panoramas: list[Image], scenes: list[Scene]) -> Image:
    if rng.random() < SCENE_SHARE and (view := _headless_view(rng, scenes)) is not None:
        return view
    panorama = panoramas[rng.integers(len(panoramas))]
    image = random_view(rng, panorama, (SIDE, SIDE), zoom=np.exp(rng.uniform(-0.6, 1.1)))
    if rng.random() < BRIGHT_WALL_SHARE / (1 - SCENE_SHARE):  # or a window, behind a dark face
        return cv2.convertScaleAbs(
            image, alpha=0.25 * rng.random() ** 2, beta=rng.uniform(170, 260)
        )
    if rng.random() < 0.15:
        image = np.rot90(image, int(rng.integers(4)))[..., rng.permutation(3)].copy()
    if rng.random() < 0.35:
        detail = rng.uniform(0, 0.4)
        image = cv2.addWeighted(image, detail, np.full_like(image, _colour(rng)), 1 - detail, 0)
    if rng.random() < 0.18:  # dark hair has to be found against a dark wall too
        image = cv2.convertScaleAbs(image, alpha=rng.uniform(0.04, 0.35))
    for _ in range(rng.integers(14) if rng.random() < 0.6 else 0):
        CLUTTER[rng.integers(len(CLUTTER))](rng, image)
    return cv2.GaussianBlur(image, (3, 3), rng.uniform(0.3, 0.8))


def _colour(rng: np.random.Generator) -> list[int]:
    tint = 1 - rng.random() ** 2 * rng.random(3)
    if rng.random() < 0.2:
        tint = np.sort(tint)  # warm, like wood and skin
    return [int(value) for value in 255 * rng.choice([0.1, rng.random(), 1.0]) * tint]


def _point(rng: np.random.Generator, around: tuple[int, int], reach: float) -> tuple[int, int]:
    x, y = around + rng.uniform(-reach, reach, 2)
    return int(x), int(y)


def _anywhere(rng: np.random.Generator) -> tuple[int, int]:
    return _point(rng, (SIDE // 2, SIDE // 2), SIDE / 2)


def _blob(rng: np.random.Generator, image: Image) -> None:
    add_blob(rng, image, _anywhere(rng), rng.uniform(3, 18))


def add_blob(
    rng: np.random.Generator, image: Image, centre: tuple[int, int], radius: float
) -> None:
    for _ in range(rng.integers(1, 4)):
        middle, size = _point(rng, centre, radius / 2), (radius * rng.uniform(1, 2.4, 2)).tolist()
        cv2.ellipse(image, (middle, size, rng.uniform(0, 180)), _colour(rng), -1, cv2.LINE_AA)


def _box(rng: np.random.Generator, image: Image) -> None:
    corner = _anywhere(rng)
    opposite = _point(rng, corner, int(rng.choice([20, 90])))
    cv2.rectangle(image, corner, opposite, _colour(rng), int(rng.choice([-1, -1, 1, 3])))


def _stand(rng: np.random.Generator, image: Image) -> None:
    """Draws a tripod or a lamp: something head-sized on thin legs."""
    top, colour = _anywhere(rng), _colour(rng)
    hub = (top[0], top[1] + int(rng.integers(5, 40)))
    cv2.line(image, top, hub, colour, int(rng.integers(1, 4)), cv2.LINE_AA)
    for _ in range(3):
        cv2.line(image, hub, _point(rng, (hub[0], hub[1] + 80), 30), colour, 1, cv2.LINE_AA)
        cv2.rectangle(image, _point(rng, top, 8), _point(rng, top, 8), colour, -1)


def _lights(rng: np.random.Generator, image: Image) -> None:
    radius = int(rng.integers(1, 5))
    for _ in range(rng.integers(2, 25)):
        cv2.circle(image, _anywhere(rng), radius, (255, 255, 255), -1, cv2.LINE_AA)


def _drape(rng: np.random.Generator, image: Image) -> None:
    centre = _anywhere(rng)
    corners = np.array([_point(rng, centre, 35) for _ in range(5)], np.int32)
    cv2.fillPoly(image, [corners], _colour(rng), cv2.LINE_AA)


CLUTTER = (_blob, _blob, _box, _box, _stand, _lights, _drape)
