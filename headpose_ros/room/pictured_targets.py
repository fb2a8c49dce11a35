"""Places targets that are given in the cameras' pictures."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Camera
from headpose_ros.observations import Correction
from headpose_ros.room.feeds import levelling
from headpose_ros.room.polygons import require_in_image
from headpose_ros.room.targets import DEPTHS, Target

MAX_MISS = math.radians(4)
"""Rays that pass further from their meeting place are of different things."""
MIN_PARALLAX = math.radians(3)


def in_room(target: Target, cameras: Mapping[str, Camera]) -> Target:
    """Returns other targets as they are, and so one of whose cameras some is not known yet."""
    if not target.pixels or not target.pixels.keys() <= cameras.keys():
        return target
    for name, pixels in target.pixels.items():
        source = f'target "{target.name}", camera "{name}"'
        require_in_image((tuple(map(tuple, pixels.tolist())),), cameras[name].size, source)
    order = sorted(target.pixels, key=lambda name: -len(target.pixels[name]))
    eyes = np.array([cameras[name].position for name in order])
    rays = [cameras[name].rays(target.pixels[name]) for name in order]
    middles = np.array([_unit(own.mean(axis=0)) for own in rays])
    if any(abs(a @ b) < math.cos(MIN_PARALLAX) for a, b in combinations(middles, 2)):
        return replace(target, corners=_triangulated(target.name, eyes, rays, middles))
    corners = _facing(eyes[0], rays[0], target.distance_m or 1.0)
    if target.distance_m:
        return replace(target, corners=corners)
    floor_m = 0.0 if cameras[order[0]].viewpoint.knows_floor else -math.inf
    return _above_floor(replace(target, corners=corners, eye=eyes[0]), floor_m)


def as_levelled(target: Target, level: Correction | None) -> Target:
    """Turns a target with a lone camera's frame, so that it stays on its thing in the picture."""
    if not level or not level.viewpoint:
        return target
    return _above_floor(target.moved(levelling(level.viewpoint.rotation)), -level.height_m)


def as_measured(target: Target, rotation: Array, lift_m: float = 0.0) -> Target:
    """Undoes the levelling of a lone camera that has this rotation."""
    return target.moved(np.eye(3), -lift_m).moved(levelling(rotation).T)


def _above_floor(target: Target, floor_m: float) -> Target:
    """Puts a target of unknown distance halfway among the depths that the floor leaves."""
    if target.eye is None:
        return target
    target = replace(target, floor_m=floor_m)
    return replace(target, corners=target.possible_places()[DEPTHS // 2])


def _triangulated(name: str, eyes: Array, rays: list[Array], middles: Array) -> Array:
    """Pairs the corners if they meet, in whatever order each outline runs, or else the middles."""
    if len({len(own) for own in rays}) == 1:
        paired = [rays[0]]
        for eye, own in zip(eyes[1:], rays[1:], strict=True):
            orders = [np.roll(way, n, axis=0) for way in (own, own[::-1]) for n in range(len(own))]
            pair = np.array([eyes[0], eye])
            paired.append(min(orders, key=lambda order: _misfit(pair, np.array([rays[0], order]))))
        corners, miss = _meeting(eyes, np.array(paired))
        if miss < MAX_MISS / 4:
            return corners
    (middle,), miss = _meeting(eyes, middles[:, None])
    if miss > MAX_MISS:
        raise InputError(
            f'target "{name}": its pixels in the cameras are not of one thing; mark it again, '
            "or give it in one camera only"
        )
    return _facing(eyes[0], rays[0], math.dist(middle, eyes[0]))


def _misfit(eyes: Array, rays: Array) -> tuple[float, float]:
    """Side by side, a mirrored order meets too. It then reaches further in depth."""
    corners, miss = _meeting(eyes, rays)
    return max(miss, MAX_MISS / 4), float(corners.var(axis=0).sum())


def _meeting(eyes: Array, rays: Array) -> tuple[Array, float]:
    """Returns where cameras × N rays come nearest, and the largest angle by which one misses."""
    across = np.eye(3) - rays[..., None] * rays[..., None, :]
    pulls = (across @ eyes[:, None, :, None]).sum(axis=0)
    points = (np.linalg.pinv(across.sum(axis=0)) @ pulls)[..., 0]
    cosines = (_unit(points - eyes[:, None]) * rays).sum(axis=-1)
    return points, math.acos(min(1, cosines.min()))


def _facing(eye: Array, rays: Array, distance_m: float) -> Array:
    """Returns where the rays pass a plane that faces the eye."""
    along = np.maximum(rays @ _unit(rays.mean(axis=0)), 0.1)
    return np.asarray(eye + distance_m * rays / along[:, None])


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
