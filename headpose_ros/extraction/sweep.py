"""Decides where the finder looks for new heads, a little in every frame."""

from itertools import product

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.extraction.finder import HEAD_RANGE_PX
from headpose_ros.extraction.pyramid import Window
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.camera import Camera

TILE_PX = 160
OVERLAP_PX = 32
"""So that every head lies whole in some tile."""
SWEEP_S = 4.0
"""The budget: as many tiles as cover the image at every scale once in this time."""
CHANGE_SWEEP_S, MAX_HASTE = 0.4, 2.0
"""On top of it, tiles with unexplained change come round in this time, for this many budgets."""
CHANGE_URGENCY = 15.0
"""How many times as often a tile with unexplained change is visited."""
CHANGE_PX = 120
"""The changed area in a tile, in its own pixels, that could be a head."""
QUARTER_TURNS = [np.linalg.matrix_power([[0, -1], [1, 0]], turns) for turns in range(4)]
MAX_LEAN = np.radians(55)
OVERHEAD_SINE = np.sin(np.radians(65))
"""Seen from higher up than this, the finder knows people any way round."""


class Sweep:
    """Hands out the tiles that cover an image at every scale, the most urgent ones first."""

    def __init__(self, camera: Camera) -> None:
        self.tiles = _tiles(camera)
        self._steps = np.array([tile.step for tile in self.tiles])
        self._centres = np.array([tile.centre for tile in self.tiles])
        self._urgency = np.zeros(len(self.tiles))
        self._budget = 0.0

    def everything(self) -> list[Window]:
        self._urgency[:] = 0
        return self.tiles

    def most_urgent(self, elapsed_s: float, change: Array, change_scale: float) -> list[Window]:
        """Returns the tiles that are due.

        `change` is the integral image of a 0/1 mask, `change_scale` times the image's size.
        """
        reach = (self._steps * (TILE_PX - OVERLAP_PX) / 2)[:, None]
        corners = np.array([self._centres - reach, self._centres + reach]) * change_scale
        (left, top), (right, bottom) = (
            corners.astype(int).clip(0, np.array(change.shape[::-1]) - 1).transpose(0, 2, 1)
        )
        changed = (
            change[bottom, right] - change[top, right] - change[bottom, left] + change[top, left]
        )
        could_be_head = changed / (change_scale * self._steps) ** 2 > CHANGE_PX
        # Coarse tiles are few, and hold most of the heads in a room.
        importance = np.where(self._steps > 1, 2, 1) * np.where(could_be_head, CHANGE_URGENCY, 1)
        self._urgency += elapsed_s * importance

        rate = len(self.tiles) / SWEEP_S
        rate += min(could_be_head.sum() / CHANGE_SWEEP_S, MAX_HASTE * rate)
        count, self._budget = divmod(self._budget + rate * elapsed_s, 1)
        chosen = np.argsort(-self._urgency, kind="stable")[: int(count)]
        self._urgency[chosen] = 0
        return [self.tiles[index] for index in chosen]


def _tiles(camera: Camera) -> list[Window]:
    """Returns a grid at each halving of the image, until a head may fill it."""
    halvings = max(0, int(np.ceil(np.log2(min(camera.size) / HEAD_RANGE_PX[1]))))
    tiles = []
    for step in (2**level for level in range(halvings + 1)):
        for corner in product(*(_tile_centres(side // step) for side in camera.size)):
            centre = (np.array(corner) + 0.5) * step - 0.5
            turns = _quarter_turns(camera, centre, step * (TILE_PX - OVERLAP_PX) / 2)
            tiles += [Window(centre, step * QUARTER_TURNS[turn], TILE_PX) for turn in turns]
    return tiles


def _quarter_turns(camera: Camera, centre: Array, reach: float) -> list[int]:
    """Returns those that bring everyone in a tile about upright: several under a ceiling camera."""
    size = np.array(camera.size)
    low, high = np.maximum(centre - reach, 0), np.minimum(centre + reach, size)
    uprights = []
    for share in product((0.2, 0.5, 0.8), repeat=2):
        ray = camera.ray(low + (high - low) * share)
        if ray[2] > -OVERHEAD_SINE:
            uprights.append(angles.azimuth(camera.upright_axes(ray)[:, 0]))
    turns = [int(circular.class_of(angles.mean(uprights), 4))]
    for upright in uprights:
        if angles.distance(circular.centres(4)[turns], upright).min() > MAX_LEAN:
            turns.append(int(circular.class_of(upright, 4)))
    return turns


def _tile_centres(length: int) -> Array:
    count = max(1, int(np.ceil((length - OVERLAP_PX) / (TILE_PX - OVERLAP_PX))))
    starts = np.linspace(0, length - TILE_PX, count) if count > 1 else [(length - TILE_PX) / 2]
    return np.asarray(np.round(starts) + (TILE_PX - 1) / 2)
