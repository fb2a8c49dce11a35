"""Keeps for each tile the chance that searching it would find a new head."""

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.extraction.finder import HEAD_RANGE_PX, MIN_HEAD_PX, Detection
from headpose_ros.extraction.tiles import OVERLAP_PX, TILE_PX, tiles_of
from headpose_ros.geometry.camera import Camera
from headpose_ros.imaging.pyramid import Window

ARRIVALS_PER_S = np.array([0.0004, 0.003, 0.016])
"""In a tile: anywhere, where something moves, and where no known person explains that."""
FRUITLESS, RECOVERY_S = 0.5, 15.0
"""Shadows and hands keep moving and bring nobody. So each search leaves this share of a tile's
rate, which returns with this time constant."""
CHANGE_PX = 120
"""The changed area in a tile, in its own pixels, that could be a head."""


class Search:
    """Covers an image with tiles at every scale."""

    def __init__(self, camera: Camera) -> None:
        self.tiles = tiles_of(camera)
        self._steps = np.array([tile.step for tile in self.tiles])
        self._centres = np.array([tile.centre for tile in self.tiles])
        sides = np.array([tile.side for tile in self.tiles])
        self._reaches, self._costs = self._steps * (sides - OVERLAP_PX) / 2, (sides / TILE_PX) ** 2
        # A tile that is under a quarter of the image across holds a smaller share of its heads.
        self._shares = np.minimum(1, 8 * self._reaches / np.sqrt(np.prod(camera.size)))
        self._rates = ARRIVALS_PER_S[0] * self._shares
        self._chances, self._interest = self._shares.copy(), np.ones(len(self.tiles))

    def wait(self, elapsed_s: float) -> None:
        self._interest += min(1, elapsed_s / RECOVERY_S) * (1 - self._interest)
        arrivals = elapsed_s * self._rates * self._interest
        self._chances = np.minimum(self._chances + arrivals, self._shares)

    def note_change(self, foreground: Array, unexplained: Array, scale: float) -> None:
        """Takes two masks that are `scale` times the image's size."""
        corners = (self._centres + self._reaches[:, None] * [[[-1]], [[1]]]) * scale
        (left, top), (right, bottom) = (
            corners.astype(int).clip(0, foreground.shape[::-1]).transpose(0, 2, 1)
        )
        sums = cv2.integral(cv2.merge([foreground, unexplained]))
        areas = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        changes = np.minimum(1, areas.T / (255 * CHANGE_PX * (scale * self._steps) ** 2))
        self._rates = (ARRIVALS_PER_S[0] + ARRIVALS_PER_S[1:] @ changes) * self._shares

    def note_new_scene(self) -> None:
        """After a change of light, a head may show anywhere, as if all had moved for a second."""
        self._chances += ARRIVALS_PER_S.sum()

    def note_size(self, head: Detection) -> None:
        """Where one head has come or gone, others of its size may."""
        self._interest[self._would_show(head)] = 1

    def note_loss(self, head: Detection) -> None:
        """A head that a close look has missed is probably still near."""
        is_near = np.abs(self._centres - head.centre).max(axis=1) < self._reaches + head.height
        self._chances += (is_near & self._would_show(head)) * ARRIVALS_PER_S.sum()
        self.note_size(head)

    def _would_show(self, head: Detection) -> Array:
        sizes = head.height / self._steps
        return np.asarray((sizes > MIN_HEAD_PX) & (sizes < HEAD_RANGE_PX[1]))

    def best(self) -> tuple[int, float, float]:
        """Returns the tile that is most worth a search, its chance, and its cost in whole tiles."""
        index = int(np.argmax(self._chances / self._costs))
        return index, float(self._chances[index]), float(self._costs[index])

    def take(self, index: int) -> Window:
        self._chances[index] = 0
        self._interest[index] *= FRUITLESS
        return self.tiles[index]
