"""The straight edges of walls and furniture, which tell the vertical and the lens more exactly.

Most edges in a room are upright, or run along one of its walls. They only refine what the people
have shown, since nothing else says which of them are which.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array, Image
from headpose_ros.calibration.adjustment import Knowledge
from headpose_ros.calibration.mount import Mount, Rig
from headpose_ros.geometry.lens import Lens

MIN_LENGTH_PX, MAX_EDGES, BORDER_PX = 25, 300, 6
PIXEL_SIGMA, BUILDING_SIGMA = 0.5, np.radians(0.5)
"""The error of an edge's end, and how crooked things stand."""
MAX_WEIGHT = 12.0
"""All edges that one camera sees along one axis count for at most this many."""
HEADINGS = np.radians(np.arange(0, 90, 0.5))
HEADING_SIGMA = np.radians(1.5)


@dataclass(frozen=True, eq=False)
class Edges:
    """Holds one camera's edges."""

    ends: Array
    """N × 2 × 3 rays, by the assumed lens."""
    sigmas: Array
    """Of each one's direction."""

    @classmethod
    def of(cls, picture: Image, lens: Lens) -> "Edges":
        grey = cv2.createCLAHE(3.0).apply(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
        found = cv2.createLineSegmentDetector().detect(grey)[0]
        ends, size = np.reshape([] if found is None else found, (-1, 2, 2)), picture.shape[1::-1]
        lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
        # Black bars and a time stamp's box run along the border.
        middles = ends.mean(axis=1)
        is_inside = ((middles > BORDER_PX) & (middles < np.subtract(size, BORDER_PX))).all(axis=1)
        usable = np.flatnonzero(is_inside & (lengths >= MIN_LENGTH_PX))
        kept = usable[np.argsort(-lengths[usable])[:MAX_EDGES]]
        rays = lens.scaled(size).rays(ends[kept]) if len(kept) else np.zeros((0, 3))
        return cls(rays.reshape(-1, 2, 3), np.hypot(PIXEL_SIGMA / lengths[kept], BUILDING_SIGMA))

    def slants(self, mount: Mount, axes: Array) -> Array:
        """Returns edges × axes: the angle by which each edge misses each axis's vanishing point."""
        first, second = np.moveaxis(mount.through_lens(self.ends)[0] @ mount.rotation, 1, 0)
        normals, middles = _unit(np.cross(first, second)), _unit(first + second)
        return np.asarray(normals @ axes.T / np.sqrt(1 - (middles @ axes.T) ** 2).clip(0.1))

    def fit(self, mount: Mount) -> float:
        """Counts the edges that run along an axis of the room."""
        slants = np.abs(self.slants(mount, np.eye(3))).min(axis=1) / self.sigmas
        return float(np.exp(-0.5 * slants**2).sum())


def along_walls(rig: Rig, edges: Mapping[str, Edges]) -> Rig:
    """Turns the room by less than 45°, so that x and y run as most level edges do."""
    axes = np.stack([np.cos(HEADINGS), np.sin(HEADINGS), 0 * HEADINGS], axis=1)
    axes = np.vstack([axes, np.cross([0, 0, 1], axes)])
    votes = np.zeros(len(axes))
    for camera, mount in rig.items():
        is_level = np.abs(edges[camera].slants(mount, np.eye(3)[2:])[:, 0]) > 3 * HEADING_SIGMA
        slants = edges[camera].slants(mount, axes)[is_level]
        votes += np.exp(-0.5 * (slants / HEADING_SIGMA) ** 2).sum(axis=0)
    heading = HEADINGS[votes.reshape(2, -1).sum(axis=0).argmax()]
    heading -= np.pi / 2 * (heading > np.pi / 4)
    turn = Rotation.from_euler("z", -heading).as_matrix()
    return {camera: mount.in_frame(turn, np.zeros(3)) for camera, mount in rig.items()}


def squareness(rig: Rig, edges: Mapping[str, Edges], doubt: float) -> Knowledge:
    """Returns how far the edges slant that now run along an axis, within `doubt` radians."""
    factors = {}
    for camera, mount in rig.items():
        sigmas = np.hypot(edges[camera].sigmas, doubt)[:, None]
        squares = (edges[camera].slants(mount, np.eye(3)) / sigmas) ** 2
        fits = np.exp(-0.5 * squares)
        weights = fits * fits / (fits.sum(axis=1, keepdims=True) + 1e-9)
        weights *= np.minimum(1, MAX_WEIGHT / (weights.sum(axis=0) + 1e-9))
        factors[camera] = np.sqrt(weights) / sigmas

    def residuals(moved: Rig) -> Array:
        return np.concatenate(
            [
                (edges[camera].slants(mount, np.eye(3)) * factors[camera])[factors[camera] > 0.1]
                for camera, mount in moved.items()
            ]
        )

    return residuals


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
