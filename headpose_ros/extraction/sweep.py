"""Decides where the finder looks for new heads, a little in every frame."""

import math
from itertools import product

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.extraction.finder import HEAD_RANGE_PX, MIN_HEAD_PX, Detection
from headpose_ros.extraction.pyramid import Window
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.head import HEAD_HEIGHT_M

TILE_PX = 160
OVERLAP_PX = 32
"""So that every head lies whole in some tile."""
CHANGE_S = 0.4
"""A tile with unexplained change is searched this often, while the interest in it is whole."""
FRUITLESS, RECOVERY_S = 0.5, 15.0
"""Each search leaves this share of the interest, which returns with this time constant."""
QUIET_S = (4.0, 30.0)
"""Any tile is searched again after as long as nothing has moved there, within these bounds."""
TILES_PER_S, TILES_OF_VGA = 22.0, 30
"""The budget for 640 × 480. It grows with the root of the number of tiles."""
NEXT_LEVEL_PX, LEAST_HASTE = 2 * HEAD_RANGE_PX[0], 0.1
"""Larger heads also show a level up. Where smaller ones are unlikely, a tile is due less often."""
LOWEST_USUAL_M = 0.6
"""Heads are seldom nearer to the floor, which bounds how far away and small they can be."""
FORGETTING_S = 120.0
"""In this time, the smallest head seen is taken to have been e times as large."""
CHANGE_PX = 120
"""The changed area in a tile, in its own pixels, that could be a head."""
SIZE_TOLERANCE = 1.5
"""A head may be this much smaller than usual before its depth puts it under the floor."""
SHARES = np.array(list(product((0.2, 0.5, 0.8), repeat=2)))
"""The places across and down a tile at which its geometry is judged."""
QUARTER_TURNS = [np.linalg.matrix_power([[0, -1], [1, 0]], turns) for turns in range(4)]
MAX_LEAN = np.radians(55)
OVERHEAD_SINE = np.sin(np.radians(65))
"""Seen from higher up than this, the finder knows people any way round."""


class Sweep:
    """Hands out the tiles that cover an image at every scale, each when it is due."""

    def __init__(self, camera: Camera) -> None:
        self.tiles = _tiles(camera)
        self._steps = np.array([tile.step for tile in self.tiles])
        self._centres = np.array([tile.centre for tile in self.tiles])
        self._reaches = self._steps * [(tile.side - OVERLAP_PX) / 2 for tile in self.tiles]
        self._least_px = np.array([_smallest_usual_px(camera, tile) for tile in self.tiles])
        self._smallest_px, self._unsized_s = math.inf, 0.0
        self._haste = self._haste_for(self._least_px)
        self._tiles_per_s = TILES_PER_S * math.sqrt(len(self.tiles) / TILES_OF_VGA)
        self._budget = 0.0
        self._has_change = np.zeros(len(self.tiles), bool)
        self._start_anew()

    def everything(self) -> list[Window]:
        self._start_anew()
        return self.tiles

    def _start_anew(self) -> None:
        self._interest = np.ones(len(self.tiles))
        self._quiet_s = np.full(len(self.tiles), QUIET_S[0])
        self._ripeness = np.linspace(0, 1, len(self.tiles), endpoint=False)
        """At 1, a tile is due. They start apart, so that they do not all come at once."""

    def note_change(self, foreground: Array, unexplained: Array, scale: float) -> None:
        """Takes two masks that are `scale` times the image's size."""
        corners = (self._centres + self._reaches[:, None] * [[[-1]], [[1]]]) * scale
        (left, top), (right, bottom) = (
            corners.astype(int).clip(0, foreground.shape[::-1]).transpose(0, 2, 1)
        )
        sums = cv2.integral(cv2.merge([foreground, unexplained]))
        areas = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        is_lively, self._has_change = 255 * CHANGE_PX * (scale * self._steps) ** 2 < areas.T
        self._quiet_s[is_lively] = QUIET_S[0]

    def note_sizes(self, heights_px: list[float]) -> None:
        """Learns from the heads that are seen how small they come in this camera."""
        if heights_px:
            forgotten = math.exp(min(self._unsized_s, 1) / FORGETTING_S)
            self._smallest_px, self._unsized_s = (
                min(self._smallest_px * forgotten, *heights_px),
                0.0,
            )
            self._haste = self._haste_for(np.maximum(self._least_px, self._smallest_px))

    def _haste_for(self, least_px: Array) -> Array:
        room = NEXT_LEVEL_PX * self._steps / np.maximum(least_px, 1)
        return np.asarray(np.clip(room**3, LEAST_HASTE, 1))

    def note_head(self, head: Detection) -> None:
        """Renews the interest in the size, and above all the place, of a head that came or went."""
        sizes = head.height / self._steps
        gaps = np.abs(self._centres - head.centre).max(axis=1)
        would_show = (sizes > MIN_HEAD_PX) & (sizes < HEAD_RANGE_PX[1])
        self._interest[would_show] = 1
        is_there = would_show & (gaps < self._reaches + head.height)
        self._quiet_s[is_there], self._ripeness[is_there] = QUIET_S[0], 1

    def due(self, elapsed_s: float) -> list[Window]:
        """Returns the tiles whose time has come, as far as the budget goes."""
        self._interest += elapsed_s / RECOVERY_S * (1 - self._interest)
        self._quiet_s = np.minimum(self._quiet_s + elapsed_s, QUIET_S[1])
        rates = 1 / self._quiet_s + self._has_change * self._interest / CHANGE_S
        self._ripeness += elapsed_s * rates * self._haste
        self._unsized_s += elapsed_s
        self._budget = min(self._budget, 1) + elapsed_s * self._tiles_per_s
        ripe = np.flatnonzero(self._ripeness >= 1)
        chosen = []
        for index in sorted(ripe.tolist(), key=lambda i: -self._ripeness[i] * self._steps[i]):
            if self._budget < 1:
                break
            self._budget -= (self.tiles[index].side / TILE_PX) ** 2
            self._ripeness[index] = 0
            self._interest[index] *= FRUITLESS
            chosen.append(self.tiles[index])
        return chosen


def is_above_floor(camera: Camera, rays: Array, angular_sizes: Array) -> Array:
    """Tells for N × 3 rays whether a head of that size could be there, as far as is known."""
    least_depths = HEAD_HEIGHT_M / angular_sizes / SIZE_TOLERANCE
    is_above = camera.position[2] + least_depths * rays[:, 2] > 0
    return np.asarray(is_above | (not camera.viewpoint.knows_floor))


def _tiles(camera: Camera) -> list[Window]:
    """Returns a grid at each halving of the image, without the tiles in which no head can be."""
    halvings = max(0, int(np.ceil(np.log2(min(camera.size) / HEAD_RANGE_PX[1]))))
    tiles = []
    for step in (2**level for level in range(halvings + 1)):
        side = min(TILE_PX, OVERLAP_PX + 8 * math.ceil(max(camera.size) / step / 8))
        for corner in product(*(_tile_centres(length // step, side) for length in camera.size)):
            centre = (np.array(corner) + 0.5) * step - 0.5
            rays, axes = _geometry(camera, Window(centre, step * QUARTER_TURNS[0], side))
            largest = step * HEAD_RANGE_PX[1] / np.hypot(*axes[..., 1].T)
            if step == 2**halvings or is_above_floor(camera, rays, largest).any():
                turns = _quarter_turns(rays, axes)
                tiles += [Window(centre, step * QUARTER_TURNS[turn], side) for turn in turns]
    return tiles


def _geometry(camera: Camera, tile: Window) -> tuple[Array, Array]:
    """Returns rays through the part of a tile that is in the image, and their upright axes."""
    reach = tile.step * (tile.side - OVERLAP_PX) / 2
    low, high = np.maximum(tile.centre - reach, 0), np.minimum(tile.centre + reach, camera.size)
    rays = camera.rays(low + (high - low) * SHARES)
    return rays, camera.upright_axes(rays)


def _smallest_usual_px(camera: Camera, tile: Window) -> float:
    if camera.position[2] < 2 * LOWEST_USUAL_M:  # also where the floor is unknown
        return 0.0
    rays, axes = _geometry(camera, tile)
    angular_sizes = HEAD_HEIGHT_M * -rays[:, 2] / (camera.position[2] - LOWEST_USUAL_M)
    return float((angular_sizes * np.hypot(*axes[..., 1].T)).min())


def _quarter_turns(rays: Array, axes: Array) -> list[int]:
    """Returns those that bring everyone in a tile about upright: several under a ceiling camera."""
    rights = axes[rays[:, 2] > -OVERHEAD_SINE, :, 0]
    uprights = np.arctan2(rights[:, 1], rights[:, 0])
    turns = [int(circular.class_of(angles.mean(uprights), 4))]
    for upright in uprights.tolist():
        if min(abs(angles.wrap(upright - turn * np.pi / 2)) for turn in turns) > MAX_LEAN:
            turns.append(int(circular.class_of(upright, 4)))
    return turns


def _tile_centres(length: int, side: int) -> Array:
    count = max(1, math.ceil((length - OVERLAP_PX) / (side - OVERLAP_PX)))
    starts = np.linspace(0, length - side, count) if count > 1 else [(length - side) / 2]
    return np.asarray(np.round(starts) + (side - 1) / 2)
