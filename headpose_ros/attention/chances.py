"""How likely a gaze is on a target. Each is judged as if no other had been declared."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.attention.gaze import SCATTERS, Gaze
from headpose_ros.geometry import angles

SPOTS_ACROSS, SPOTS_DOWN = 5, 3
POINT_AREA_M2, POINT_DISTANCE_M = 0.25, 1.4
"""A point or a head has no size. Wherever it is, it draws looks as a partner in a talk does."""
NEARER_FIRST = 0.1
"""But of two in line, the nearer one wins."""
TAILS = 6.0
"""The degrees of freedom of the gaze's Student distribution."""
NEAR_M = (0.5, 2.5)
"""Within this range, what is nearer draws more looks."""
WEIGHTS = np.array([1.71, 1.42, 0.35, -1.81])
"""Of `Scenery.cues`. `python -m benchmarks attention_weights` fits them."""


@dataclass(frozen=True, eq=False)
class Scenery:
    """Holds places as spots that are spread evenly over each."""

    spots: Array
    normals: Array
    """As long as each spot's area, and zero for a point."""
    firsts: Array
    """The index of each place's first spot."""
    are_round: Array
    """Whether a spot is as large from all sides, since it is not known which way it faces."""

    @classmethod
    def of(cls, corners: Sequence[Array], are_round: Sequence[bool] = ()) -> "Scenery":
        """Takes one corner for a point, and more in order for a surface."""
        parts = [(np.zeros((0, 3)), np.zeros((0, 3))), *map(_spots, corners)]
        spots, normals = (np.vstack(part) for part in zip(*parts, strict=True))
        counts = np.array([len(of_one) for of_one, _ in parts[1:]], int)
        flags = np.repeat(np.array(are_round or [False] * len(corners), bool), counts)
        return cls(spots, normals, np.cumsum(counts) - counts, flags)

    def with_points(self, points: Array) -> "Scenery":
        return Scenery(
            np.vstack([self.spots, points]),
            np.vstack([self.normals, 0 * points]),
            np.append(self.firsts, len(self.spots) + np.arange(len(points))),
            np.append(self.are_round, np.zeros(len(points), bool)),
        )

    def odds(self, eyes: Array, gazes: Sequence[Gaze]) -> Array:
        """Returns people × places."""
        # The fit knew each head's direction. The less that is known, the less any aim says.
        known = np.minimum(1, [SCATTERS[0] / gaze.sigma_across for gaze in gazes])
        return np.asarray(known[:, None] * np.exp(self.cues(eyes, gazes) @ WEIGHTS))

    def cues(self, eyes: Array, gazes: Sequence[Gaze]) -> Array:
        """Returns people × places × 4: a one, and three logarithms.

        These are of how well the gaze is aimed, how much of it the target can hold at best, and
        how far away that is.
        """
        yaws, tilts, across, up = np.transpose(gazes)
        axes = angles.direction(
            np.array([yaws, yaws - np.pi / 2, yaws]),
            np.array([tilts, 0 * tilts, tilts + np.pi / 2]),
        ).transpose(2, 0, 1)
        sights = self.spots - eyes[:, None]
        distances = np.linalg.norm(sights, axis=-1).clip(0.1)
        sights /= distances[..., None]
        ahead, aside, above = np.moveaxis(sights @ axes, -1, 0)
        sizes = np.linalg.norm(self.normals, axis=1)
        areas = np.where(self.are_round, sizes, np.abs((sights * self.normals).sum(-1)))
        areas = np.where(sizes > 0, areas, POINT_AREA_M2)
        as_points = POINT_DISTANCE_M * (distances / POINT_DISTANCE_M) ** NEARER_FIRST
        distances = np.where(sizes > 0, distances, as_points)
        solid_angles = areas / distances**2 + 1e-6

        # A spot's own size blurs the gaze as much as the gaze's doubt blurs the spot.
        wide, high = (sigma[:, None] ** 2 + solid_angles / 6 for sigma in (across, up))
        misses = np.arctan2(aside, ahead) ** 2 / wide + np.arcsin(above.clip(-1, 1)) ** 2 / high
        densities = (1 + misses / TAILS) ** (-TAILS / 2 - 1) / (2 * np.pi * np.sqrt(wide * high))
        held, whole = np.add.reduceat([solid_angles * densities, solid_angles], self.firsts, axis=2)
        at_best = 1 - (1 + whole / (np.pi * TAILS * (across * up)[:, None])) ** (-TAILS / 2)
        nearest_m = np.minimum.reduceat(distances, self.firsts, axis=1).clip(*NEAR_M)
        logs = np.log([np.minimum(held / at_best, 1) + 1e-6, at_best, nearest_m])
        return np.dstack([np.ones_like(held), *logs])


def _spots(corners: Array) -> tuple[Array, Array]:
    if len(corners) == 1:
        return corners, np.zeros((1, 3))
    middle = corners.mean(axis=0)
    axes = np.linalg.svd(corners - middle)[2]
    outline = ((corners - middle) @ axes[:2].T).astype(np.float32)
    first, second, _, last = cv2.boxPoints(cv2.minAreaRect(outline))
    long, short = sorted([second - first, last - first], key=lambda side: -np.linalg.norm(side))
    across, down = ((np.arange(count) + 0.5) / count for count in (SPOTS_ACROSS, SPOTS_DOWN))
    grid = (first + across[:, None, None] * long + down[:, None] * short).reshape(-1, 2)
    inside = [spot for spot in grid.tolist() if cv2.pointPolygonTest(outline, spot, False) >= 0]
    spots = middle + np.array(inside or outline) @ axes[:2]
    return spots, np.tile(axes[2] * cv2.contourArea(outline) / len(spots), (len(spots), 1))
