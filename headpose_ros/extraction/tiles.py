"""The windows that cover an image at every scale, and the heads that each can hold."""

import math
from itertools import product

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.extraction.finder import HEAD_RANGE_PX
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.imaging.pyramid import Window

TILE_PX = 160
OVERLAP_PX = 32
"""So that every head lies whole in some tile."""
SIZE_TOLERANCE = 1.5
"""A head may be this much smaller than usual before its depth puts it under the floor."""
SHARES = np.array(list(product((0.2, 0.5, 0.8), repeat=2)))
"""The places across and down a tile at which its geometry is judged."""
QUARTER_TURNS = [np.linalg.matrix_power([[0, -1], [1, 0]], turns) for turns in range(4)]
MAX_LEAN = np.radians(55)
OVERHEAD_SINE = np.sin(np.radians(65))
"""Seen from higher up than this, the finder knows people any way round."""


def is_above_floor(camera: Camera, rays: Array, angular_sizes: Array) -> Array:
    """Tells for N × 3 rays whether a head of that size could be there, as far as is known."""
    least_depths = HEAD_HEIGHT_M / angular_sizes / SIZE_TOLERANCE
    is_above = camera.position[2] + least_depths * rays[:, 2] > 0
    return np.asarray(is_above | (not camera.viewpoint.knows_floor))


def tiles_of(camera: Camera) -> list[Window]:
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
