"""Puts a calibration from people into a table and into words."""

import math
import shlex
from collections import defaultdict

import numpy as np

from headpose_ros.calibration.survey.finishing import Doubt
from headpose_ros.calibration.survey.solving import Calibration
from headpose_ros.calibration.verdict import named
from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Camera

HEADER = ["Camera", "Position (m)", "Direction", "View across", "Time offset"]


def table(found: Calibration) -> list[list[str]]:
    earliest_s = min(found.clocks_s.values(), default=0)
    rows = [
        [name, *_cells(camera, found.clocks_s[name] - earliest_s, found.doubts[name])]
        for name, camera in found.cameras.items()
    ]
    return [HEADER, *rows]


def _cells(camera: Camera, clock_s: float, doubt: Doubt) -> list[str]:
    left, _, right, _ = np.degrees(np.arctan(camera.lens.bounds()))
    place = ", ".join(f"{round(metres, 2) + 0:.2f}" for metres in camera.position)
    view_doubt = math.degrees((doubt.focal_share or 0) * math.sin(math.radians(right - left)))
    return [
        place + ("" if doubt.place_m is None else f" ± {doubt.place_m:.2f}"),
        "kept" if doubt.turn is None else f"± {math.degrees(doubt.turn):.1f}°",
        f"{right - left:.0f}°"
        + (" not fitted" if doubt.focal_share is None else f" ± {view_doubt:.1f}°"),
        "not fitted" if doubt.clock_s is None else f"{clock_s:.3f} ± {doubt.clock_s:.3f} s",
    ]


def remarks(found: Calibration) -> list[str]:
    """Returns how sure the scale and the floor are, and which cameras are missing."""
    lines = []
    if measures := found.measures:
        lines += [
            f"The scale is within about {measures.scale_doubt:.0%}, by {measures.scale_source}.",
            f"The floor is within about {100 * measures.floor_doubt_m:.0f} cm, "
            f"by {measures.floor_source}.",
        ]
    return lines + [f"Not placed: {cause}" for cause in causes(found)]


def causes(found: Calibration) -> list[str]:
    cameras = defaultdict(list)
    for camera, cause in found.missing.items():
        cameras[cause].append(camera)
    return [f"{named(names)}: {cause}" for cause, names in cameras.items()]


def require_cameras(found: Calibration, refusal: str) -> None:
    if found.missing and all(found.doubts[camera].turn is None for camera in found.cameras):
        alone = found.lone or next(iter(found.missing))
        raise InputError(
            f"{refusal}: {'; '.join(causes(found))}. Each camera still gives directions on its "
            f"own, as with `headpose run RECORDING --cameras {shlex.quote(alone)}`"
        )
