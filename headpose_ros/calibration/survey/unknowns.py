"""What is to be found about one camera, and what can be expected of it beforehand."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.calibration.adjustment import Knowledge
from headpose_ros.calibration.level import CROWN_SIGMA, roll_residual, upright
from headpose_ros.calibration.mount import BEND, BIASES, CLOCK, PLACE, TURN, ZOOM, Mount, Rig
from headpose_ros.calibration.paths import Paths
from headpose_ros.calibration.survey.watched import Watched

ZOOMS = (0.0, -0.5, 0.4)
"""The first guesses: from 70° across, 98° and 50°."""
ZOOM_SIGMA, USUAL_BEND, BEND_SIGMA = 0.4, -0.03, 0.08


@dataclass(frozen=True, eq=False)
class Unknowns:
    """Holds one camera's paths, and which of its parts they have to tell."""

    paths: Paths
    has_lens: bool
    is_placed: bool

    @classmethod
    def of(cls, watched: Watched, origin_ns: int) -> "Unknowns":
        feed = watched.feed
        return cls(
            watched.paths(origin_ns),
            bool(feed.lens and not feed.fov_deg),
            bool(feed.placement),
        )

    @property
    def free_parts(self) -> list[int | slice]:
        lens, pose = [] if self.has_lens else [ZOOM, BEND], [] if self.is_placed else [TURN, PLACE]
        return [*lens, *pose, CLOCK, BIASES]

    def first_guesses(self) -> list[Mount]:
        """Returns it upright by its heads' crowns, with each lens that it may have."""
        assumed = Mount.of(self.paths.viewpoint)
        mounts = [replace(assumed, zoom=zoom) for zoom in ZOOMS[: 1 if self.has_lens else None]]
        if self.is_placed:
            return mounts
        return [replace(mount, rotation=upright(self.up(mount))) for mount in mounts]

    def up(self, mount: Mount) -> Array:
        """Returns the mean crown in the optical frame. It turns with its ray, as the lens does."""
        sums = self.paths.crown + 1e-6 * np.array([[0, 0, 1], [0, -1, 0]])  # nobody: level
        ray, crown = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        true_ray, _ = mount.through_lens(ray)
        return _carried(crown, ray, true_ray)


def _carried(vector: Array, start: Array, end: Array) -> Array:
    """Returns a vector after the shortest turn that takes the unit vector `start` to `end`."""
    middle = start + end
    return np.asarray(
        vector - (vector @ middle) / (1 + start @ end) * middle + 2 * (vector @ start) * end
    )


def expectations(unknowns: Mapping[str, Unknowns]) -> Knowledge:
    """Returns what holds of most cameras: an ordinary lens, level rows, and people upright."""

    def residuals(rig: Rig) -> Array:
        rows = []
        for camera, mount in rig.items():
            up = mount.rotation[:, 2]
            lens = [mount.zoom / ZOOM_SIGMA, (mount.bend - USUAL_BEND) / BEND_SIGMA]
            lean = (up - unknowns[camera].up(mount)) / CROWN_SIGMA
            rows.append([*lens, *lean, roll_residual(up)])
        return np.ravel(rows)

    return residuals
