"""Finds the vertical from one camera alone: walking heads keep their height."""

from typing import NamedTuple

import numpy as np
import scipy

from headpose_ros.arrays import Array
from headpose_ros.calibration.meetings import INSTANT_S, SAME_PLACE_M, novelty
from headpose_ros.calibration.mount import Mount
from headpose_ros.calibration.paths import Paths
from headpose_ros.geometry import angles
from headpose_ros.geometry.head import USUAL_EAR_HEIGHT_M

STRIDE_S, STRIDE_HEADS, WALK_HEADS = 0.8, 0.7, 3.0
"""A head walks while it crosses so much of the image in this time, on a path that is this long.
Its size is no sign of that, since the size of clutter wavers."""
MIN_HEADS = 20
BOB_M, SIZE_SHARE = 0.04, 0.06
"""How far a head's height seems to vary along its path: by its steps, and at least by its size."""
STATURE_M, HEAD_SHARE = 0.08, 0.06
"""The same between people."""
INDEPENDENT_SHARE = 0.25
ROLL_SIGMA, CROWN_SIGMA = np.radians(3), np.radians(8)
"""How far a camera's rows are from level, and the heads' mean crown from the vertical."""
NO_CROWN_SIGMA, MAX_CROWN_SIGMAS = np.radians(40), 3.0
MAX_DOUBT = np.radians(4)
MIN_CAMERA_HEIGHT_M = 0.3


class Level(NamedTuple):
    """Holds how a lone camera hangs. It looks along +x."""

    rotation: Array
    height_m: float
    """Above the floor, if the walkers are of a usual height."""
    doubt: float
    """The standard deviation of its pitch or roll."""


def upright(up: Array) -> Array:
    """Returns the rotation of a camera that sees the vertical as `up`, and looks along +x."""
    left = np.cross(up, [0, 1e-6, 1])
    left /= np.linalg.norm(left)
    return np.column_stack([np.cross(left, up), left, up])


def roll_residual(up: Array) -> float:
    """Expects level rows, or on its side level columns, but allows a camera to hang askew."""
    return float(np.arcsinh(up[np.abs(up[:2]).argmin()] / ROLL_SIGMA))


def level_of(paths: Paths) -> Level | None:
    """Returns None unless people have walked both nearer and further."""
    walks = _walks(paths)
    if sum(map(len, walks)) < MIN_HEADS:
        return None
    points, numbers = np.vstack(walks), np.repeat(np.arange(len(walks)), list(map(len, walks)))
    weights = INDEPENDENT_SHARE * novelty(points / SAME_PLACE_M)
    totals = np.bincount(numbers, weights)
    bends = np.concatenate([np.diff(np.log(np.linalg.norm(walk, axis=1)), 2) for walk in walks])
    size_share = max(SIZE_SHARE, float(np.sqrt(np.mean(bends**2))))
    crown, crown_sigma = paths.crown[1], CROWN_SIGMA
    if not np.any(crown):
        crown, crown_sigma = _up(0, 0), NO_CROWN_SIGMA
    crown = crown / np.linalg.norm(crown)

    def residuals(pitch_and_roll: Array) -> Array:
        heights = points @ (up := _up(*pitch_and_roll))
        of_walks = np.bincount(numbers, weights * heights) / totals
        along = (heights - of_walks[numbers]) / np.hypot(BOB_M, size_share * heights)
        between = (of_walks - of_walks.mean()) / np.hypot(STATURE_M, HEAD_SHARE * of_walks)
        # The inverse hyperbolic sine spares outliers, such as someone who sits down.
        errors = [
            np.arcsinh(along) * np.sqrt(weights),
            np.arcsinh(between) * np.sqrt(INDEPENDENT_SHARE),
        ]
        return np.concatenate([*errors, (up - crown) / crown_sigma, [roll_residual(up)]])

    fits = (
        scipy.optimize.least_squares(residuals, [pitch, 0]) for pitch in np.radians([0, 25, 50])
    )
    best = min(fits, key=lambda fit: fit.cost)
    doubt, up = float(np.linalg.eigvalsh(best.jac.T @ best.jac)[0] ** -0.5), _up(*best.x)
    height_m = USUAL_EAR_HEIGHT_M - float(np.median(points @ up))
    is_upright = np.linalg.norm(up - crown) < MAX_CROWN_SIGMAS * crown_sigma
    is_sound = is_upright and doubt < MAX_DOUBT and height_m > MIN_CAMERA_HEIGHT_M
    return Level(upright(up), height_m, doubt) if is_sound else None


def _up(pitch: float, roll: float) -> Array:
    """Returns the vertical in the optical frame of a camera that looks down by `pitch`."""
    return -angles.direction(np.pi / 2 - roll, pitch)


def _walks(paths: Paths) -> list[Array]:
    """Returns each path's places in the optical frame, five a second, while it walks."""
    seen, stride = Mount(np.eye(3), np.zeros(3)), round(STRIDE_S / INSTANT_S)
    heads, walks = paths.at(np.arange(paths.times_s[0], paths.times_s[-1], INSTANT_S)), []
    for number in np.unique(heads.paths[heads.are_seen]):
        reading = seen.read(heads.channels[heads.paths == number])
        steps = np.arange(len(reading.rays))
        ahead, behind = (
            reading.rays[(steps + way * stride // 2).clip(0, len(reading.rays) - 1)]
            for way in (1, -1)
        )
        steps = steps[np.linalg.norm(ahead - behind, axis=1) > STRIDE_HEADS * reading.sizes[steps]]
        rays, sizes = reading.rays[steps], reading.sizes[steps]
        if len(steps) > 2 and np.linalg.norm(np.ptp(rays, axis=0)) > WALK_HEADS * np.median(sizes):
            walks.append(rays * reading.depths[steps, None])
    return walks
