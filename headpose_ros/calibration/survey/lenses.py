"""Turns a fitted zoom and bend into a lens, and notices cameras of one model."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.calibration.adjustment import Adjusted, Knowledge
from headpose_ros.calibration.mount import Mount, Rig
from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.geometry.lens import Lens

MAX_ERROR_PX = 1.0
ALIKE_SIGMAS, ONE_MODEL_ZOOM, ONE_MODEL_BEND = 2.5, 0.01, 0.01
"""Cameras of one model differ by so much. Those that may well do so are taken to."""


def camera_of(mount: Mount, assumed: Camera) -> Camera:
    lens = _lens_of(mount, assumed.lens) if mount.zoom or mount.bend else assumed.lens
    return Camera(assumed.name, lens, Placement.at(mount.position, mount.rotation))


def _lens_of(mount: Mount, assumed: Lens) -> Lens:
    """Fits OpenCV's pinhole model along the diagonal, or its fisheye where that cannot follow."""
    pixels = np.linspace(assumed.matrix[:2, 2] + 1, assumed.size, 40)
    rays, _ = mount.through_lens(assumed.rays(pixels))
    plain = Lens.ideal(assumed.size, assumed.matrix[0, 0] * np.exp(mount.zoom))
    radii = np.linalg.norm(plain.undistort(pixels), axis=1)
    off_axis = np.arccos(rays[:, 2])
    k1, k2, k3 = _coefficients(np.tan(off_axis), radii, 3)
    pinhole = replace(plain, distortions=np.array([k1, k2, 0, 0, k3]))
    errors_px = np.linalg.norm(pinhole.undistort(pixels) - rays[:, :2] / rays[:, 2:], axis=1)
    if (errors_px * plain.matrix[0, 0] * rays[:, 2] ** 2).max() < MAX_ERROR_PX:
        return pinhole
    return replace(plain, distortions=_coefficients(off_axis, radii, 4), fisheye=True)


def _coefficients(ideal: Array, distorted: Array, count: int) -> Array:
    powers = ideal[:, None] ** (3 + 2 * np.arange(count))
    return np.asarray(np.linalg.lstsq(powers, distorted - ideal, rcond=None)[0])


def sameness(adjusted: Adjusted, assumed: Mapping[str, Lens]) -> Knowledge:
    """Ties the lenses that have images of one size, and that the fit cannot tell apart.

    Most rooms have several cameras of one model, and walkers on one floor say little about each.
    """
    alternatives, groups = adjusted.alternatives(), []

    def focals(rig: Rig, cameras: list[str]) -> Array:
        logs = np.array([rig[c].zoom + np.log(assumed[c].matrix[0, 0]) for c in cameras])
        return np.asarray(logs - logs.mean())

    for size in sorted({lens.size for lens in assumed.values()}):
        group = [camera for camera, lens in assumed.items() if lens.size == size]
        while len(group) > 1:
            sigmas = np.std([focals(rig, group) for rig in alternatives], axis=0)
            gaps = np.abs(focals(adjusted.rig, group)) / sigmas
            if gaps.max() < ALIKE_SIGMAS:
                groups.append(group)
                break
            del group[gaps.argmax()]

    def residuals(rig: Rig) -> Array:
        rows = [np.zeros(0)]
        for group in groups:
            bends = np.array([rig[camera].bend for camera in group])
            rows += [focals(rig, group) / ONE_MODEL_ZOOM, (bends - bends.mean()) / ONE_MODEL_BEND]
        return np.concatenate(rows)

    return residuals
