"""Real heads as BGRA sprites that are framed like rendered portraits."""

from pathlib import Path

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.sprites import PORTRAIT
from headpose_ros.training.photographs import cut_out, pointing04
from headpose_ros.training.scenes import coco, pedestrians, turned_window


def posed_portraits(data: Path, split: Split, max_tilt_deg: float) -> list[Array]:
    """Returns Pointing'04 without its wall."""
    return [
        cut_out(p.image) for p in pointing04(data / "heads" / "pointing04", split, max_tilt_deg)
    ]


def candid_portraits(data: Path, split: Split, least_head_px: float = 0) -> list[Array]:
    """Returns the heads in photographs, with what is around them."""
    portraits = []
    for scene in coco(data, split) + pedestrians(data, split):
        for head in (head for head in scene.heads if head.height >= least_head_px):
            step = head.height / PORTRAIT.head_px
            window = turned_window(head.centre, step, PORTRAIT.size[0], 0, False)
            portraits.append(cv2.cvtColor(scene.pyramid.cut(window), cv2.COLOR_BGR2BGRA))
    return portraits


def oval(portrait: Array, heads: float) -> Array:
    """Fades a portrait out beyond an oval that is this many heads tall."""
    down, across = np.ogrid[: PORTRAIT.size[1], : PORTRAIT.size[0]]
    x, y = PORTRAIT.head_centre
    radius = np.hypot((across - x) / 0.85, down - y) / (heads * PORTRAIT.head_px / 2)
    return np.asarray(portrait * np.clip(0.5 + 5 * (1 - radius), 0, 1)[..., None], np.uint8)
