"""Fits the free parts of a registration, by robust least squares from a rough guess."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.mocap.bodies import Body
from headpose_ros.mocap.registration import FixedParts, Mounting, Registration, Transform
from headpose_ros.mocap.residual import Matches, match, misses
from headpose_ros.mocap.search import search
from headpose_ros.mocap.segment import Segment

POSITION_SIGMA_M, YAW_SIGMA, TILT_SIGMA = 0.015, math.radians(3), math.radians(4)
LEVEL_SIGMA = math.radians(20)
"""Where no tilt is estimated, heads are taken to be level on average."""
EARS_SIGMA_M = 0.1
ROUNDS = 3
MIN_SPREAD_M = 0.2
"""Across the main direction of the paths. Along one line, the rotation about it is unknown."""
MIN_MOTION = 100
"""In standard deviations a second: below this, time could be shifted with nobody noticing."""


class Fitter:
    """Aligns rigid bodies to the heads of a segment, and keeps the parts that are fixed."""

    def __init__(self, bodies: Mapping[str, Body], segment: Segment, fixed: FixedParts) -> None:
        self._bodies, self._segment, self._fixed = bodies, segment, fixed

    def fit(self, near_offset_s: float | None = None, rounds: int = ROUNDS) -> Registration | None:
        """Returns None if no body follows a head, and no mounting for a body that follows none.

        A clock offset that is roughly known saves the search for it.
        """
        known = self._fixed
        if near_offset_s is not None:
            known = replace(known, clock_offset_s=near_offset_s)
        if not (guess := search(list(self._bodies.values()), self._segment, known)):
            return None
        fit = Registration(*guess, self._fixed.mountings)
        for _ in range(rounds):
            if not (matches := match(self._bodies, self._segment, fit)):
                return None
            fit = self._refine(self._with_mountings(fit, matches), matches)
        return fit

    def _with_mountings(self, fit: Registration, matches: Matches) -> Registration:
        """Adds a first guess of the mounting for each body that lacks one."""
        mountings = dict(self._fixed.mountings)
        for name, (tracks, instants) in matches.items():
            _, rotations = self._bodies[name].at(
                self._segment.times_s[instants] + fit.clock_offset_s
            )
            faces = self._segment.faces[tracks, instants]
            forward = (fit.transform.rotation * rotations).inv().apply(faces).mean(axis=0)
            guess = Mounting(forward / np.linalg.norm(forward), np.zeros(3))
            mountings[name] = fit.mountings.get(name, guess)
        return replace(fit, mountings=mountings)

    def _refine(self, start: Registration, matches: Matches) -> Registration:
        free = [name for name in matches if name not in self._fixed.mountings]
        is_free = [self._fixed.clock_offset_s is None] + [self._fixed.transform is None] * 6
        is_free += [True] * 6 * len(free)

        def changed(values: Array) -> Registration:
            steps = np.zeros(len(is_free))
            steps[is_free] = values
            turn, shift, *of_bodies = steps[1:].reshape(-1, 3)
            mountings = dict(start.mountings)
            for name, forward, ears in zip(free, of_bodies[::2], of_bodies[1::2], strict=True):
                was = start.mountings[name]
                forward = was.forward + forward
                mountings[name] = Mounting(forward / np.linalg.norm(forward), was.ears_m + ears)
            rotation, translation = Rotation.from_rotvec(turn), start.transform.translation
            transform = Transform(rotation * start.transform.rotation, translation + shift)
            return Registration(start.clock_offset_s + steps[0], transform, mountings)

        def residuals(values: Array) -> Array:
            fit = changed(values)
            priors = [fit.mountings[name].ears_m / EARS_SIGMA_M for name in free]
            # The steps themselves count a little, which settles what nothing else does.
            return np.concatenate([self._misses(fit, matches).ravel(), *priors, values])

        if not any(is_free):
            return start
        best = least_squares(residuals, np.zeros(sum(is_free)), loss="soft_l1", max_nfev=20)
        return changed(best.x)

    def _misses(self, fit: Registration, matches: Matches) -> Array:
        """Returns 5 × N: in x, y, z, yaw and tilt, in standard deviations."""
        missed = misses(self._bodies, self._segment, fit, matches)
        tilts = np.concatenate([self._segment.tilts[seen] for seen in matches.values()])
        tilt_sigmas = np.where(np.isnan(tilts), LEVEL_SIGMA, TILT_SIGMA)
        return np.vstack(
            [missed[:3] / POSITION_SIGMA_M, missed[3] / YAW_SIGMA, missed[4] / tilt_sigmas]
        )

    def undetermined(self, fit: Registration) -> str | None:
        """Says which part the people's movements leave open, if any."""
        mounted = {name: self._bodies[name] for name in fit.mountings}
        matches = match(mounted, self._segment, fit)
        paths = [self._segment.positions[seen] for seen in matches.values()]
        spread_m = math.sqrt(max(0, np.linalg.eigvalsh(np.cov(np.vstack(paths).T))[1]))
        travel_m = max(path.std(axis=0).max() for path in paths)
        if self._fixed.transform is None and min(spread_m, travel_m) < MIN_SPREAD_M:
            return "the heads keep to one place or line, so give the transform"
        later = replace(fit, clock_offset_s=fit.clock_offset_s + 0.2)
        motion = np.linalg.norm(self._misses(later, matches) - self._misses(fit, matches)) / 0.2
        if self._fixed.clock_offset_s is None and motion < MIN_MOTION:
            return "the heads hardly move, so give the clock offset"
        return None
