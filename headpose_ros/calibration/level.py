"""Finds the vertical from one camera alone: heads keep their height, and have similar ones."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from headpose_ros.arrays import Array
from headpose_ros.calibration.meetings import INSTANT_S, SAME_PLACE_M, novelty
from headpose_ros.calibration.mount import Mount
from headpose_ros.calibration.paths import Paths
from headpose_ros.geometry import angles
from headpose_ros.geometry.head import SEATED_EAR_HEIGHT_M, USUAL_EAR_HEIGHT_M

STRIDE_S, STRIDE_HEADS, WALK_HEADS = 0.8, 0.7, 3.0
"""A head walks while it crosses so much of the image in this time, on a path that is this long.
Its size is no sign of that, since the size of clutter wavers."""
MIN_HEADS, MIN_STAYS, STAY_S = 20, 3, 2.0
BOB_M, SIZE_SHARE = 0.04, 0.06
"""How far a head's height seems to vary along its path: by its steps, and at least by its size."""
STATURE_M, HEAD_SHARE = 0.08, 0.06
"""The same between people."""
FAR = 1.6
"""Times the usual distance."""
POSTURE_M = 0.2
"""What it adds that someone who stays in place may sit or stand."""
INDEPENDENT_SHARE = 0.25
ROLL_SIGMA, CROWN_SIGMA = np.radians(3), np.radians(8)
"""How far a camera's rows are from level, and the heads' mean crown from the vertical."""
NO_CROWN_SIGMA, MAX_CROWN_SIGMAS = np.radians(40), 3.0
MAX_DOUBT, PLAIN_SIGMAS = np.radians(4), 2.5
"""A rougher pitch is taken only if it is plainly not level."""
MIN_CAMERA_HEIGHT_M = 0.3


class Level(NamedTuple):
    """Holds how a lone camera hangs. It looks along +x."""

    rotation: Array
    height_m: float
    """Above the floor, if the walkers are of a usual height. With none, people may sit."""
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
    """Returns None unless there have been heads both nearer and further."""
    walks, stays = _walks_and_stays(paths)
    if sum(map(len, walks)) < MIN_HEADS:
        walks = []
    if not walks and len(stays) < MIN_STAYS:
        return None
    groups = [*walks, *(stay[None] for stay in stays)]
    points, numbers = np.vstack(groups), np.repeat(np.arange(len(groups)), list(map(len, groups)))
    stature_m = np.hypot(STATURE_M, POSTURE_M * (np.arange(len(groups)) >= len(walks)))
    weights = INDEPENDENT_SHARE * novelty(points / SAME_PLACE_M)
    totals = np.bincount(numbers, weights)
    bends = np.concatenate([[0], *(np.diff(np.log(np.linalg.norm(w, axis=1)), 2) for w in walks)])
    size_share = max(SIZE_SHARE, float(np.sqrt(np.mean(bends**2))))
    crown, crown_sigma = paths.crown[1], CROWN_SIGMA
    if not np.any(crown):
        crown, crown_sigma = _up(0, 0), NO_CROWN_SIGMA
    crown = crown / np.linalg.norm(crown)

    def residuals(pitch_and_roll: Array) -> Array:
        heights = points @ (up := _up(*pitch_and_roll))
        of_walks = np.bincount(numbers, weights * heights) / totals
        along = (heights - of_walks[numbers]) / np.hypot(BOB_M, size_share * heights)
        usual = np.average(of_walks, weights=stature_m**-2)
        between = (of_walks - usual) / np.hypot(stature_m, HEAD_SHARE * of_walks)
        # The inverse hyperbolic sine spares outliers, such as someone who sits down.
        errors = [
            np.arcsinh(along) * np.sqrt(weights),
            np.arcsinh(between) * np.where(stature_m > STATURE_M, 1, np.sqrt(INDEPENDENT_SHARE)),
        ]
        return np.concatenate([*errors, (up - crown) / crown_sigma, [roll_residual(up)]])

    fits = (
        scipy.optimize.least_squares(residuals, [pitch, 0]) for pitch in np.radians([0, 25, 50])
    )
    best = min(fits, key=lambda fit: fit.cost)
    doubt, up = float(np.linalg.eigvalsh(best.jac.T @ best.jac)[0] ** -0.5), _up(*best.x)
    ears_m = USUAL_EAR_HEIGHT_M if walks else (USUAL_EAR_HEIGHT_M + SEATED_EAR_HEIGHT_M) / 2
    height_m = ears_m - float(np.median(np.vstack(walks or groups) @ up))
    is_upright = np.linalg.norm(up - crown) < MAX_CROWN_SIGMAS * crown_sigma
    is_sure = doubt < max(MAX_DOUBT, abs(best.x[0]) / PLAIN_SIGMAS)
    is_sound = is_upright and is_sure and height_m > MIN_CAMERA_HEIGHT_M
    return Level(upright(up), height_m, doubt) if is_sound else None


def _up(pitch: float, roll: float) -> Array:
    """Returns the vertical in the optical frame of a camera that looks down by `pitch`."""
    return -angles.direction(np.pi / 2 - roll, pitch)


def _walks_and_stays(paths: Paths) -> tuple[list[Array], list[Array]]:
    """Returns in the optical frame five places a second of each walk, and one of each stay."""
    seen, stride = Mount(np.eye(3), np.zeros(3)), round(STRIDE_S / INSTANT_S)
    heads, walks = paths.at(np.arange(paths.times_s[0], paths.times_s[-1], INSTANT_S)), []
    stays: list[Array] = []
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
        elif len(reading.rays) * INSTANT_S > STAY_S:
            place = np.median(reading.rays * reading.depths[:, None], axis=0)
            stays += [place] * all(math.dist(place, other) > SAME_PLACE_M for other in stays)
    # A small thing that passes for a head seems far away, where it would tip the whole fit.
    depths = np.linalg.norm(np.vstack([np.zeros((0, 3)), *stays, *(w[0] for w in walks)]), axis=1)
    return walks, [stay for stay in stays if np.linalg.norm(stay) < FAR * np.median(depths)]
