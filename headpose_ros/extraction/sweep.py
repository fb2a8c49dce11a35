"""Decides where the finder looks for new heads, a little in every frame."""

import math

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.extraction.finder import HEAD_RANGE_PX, MIN_HEAD_PX, Detection
from headpose_ros.extraction.pyramid import Window
from headpose_ros.extraction.tiles import OVERLAP_PX, TILE_PX, smallest_usual_px, tiles_of
from headpose_ros.geometry.camera import Camera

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
FORGETTING_S = 120.0
"""In this time, the smallest head seen is taken to have been e times as large."""
CHANGE_PX = 120
"""The changed area in a tile, in its own pixels, that could be a head."""


class Sweep:
    """Hands out the tiles that cover an image at every scale, each when it is due."""

    def __init__(self, camera: Camera) -> None:
        self.tiles = tiles_of(camera)
        self._steps = np.array([tile.step for tile in self.tiles])
        self._centres = np.array([tile.centre for tile in self.tiles])
        self._reaches = self._steps * [(tile.side - OVERLAP_PX) / 2 for tile in self.tiles]
        self._least_px = np.array([smallest_usual_px(camera, tile) for tile in self.tiles])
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
            self._smallest_px = min(self._smallest_px * forgotten, *heights_px)
            self._unsized_s = 0.0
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
