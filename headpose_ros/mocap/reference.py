"""Registers motion capture to a run, and lists the heads that follow from it."""

import heapq
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from headpose_ros.errors import InputError
from headpose_ros.evaluation.matching import stretches
from headpose_ros.evaluation.references import ROWS_PER_FRAME, nearest_axis
from headpose_ros.geometry import angles
from headpose_ros.mocap.bodies import Body
from headpose_ros.mocap.judgement import Judge
from headpose_ros.mocap.registration import FixedParts, Registration
from headpose_ros.mocap.residual import Residual
from headpose_ros.mocap.segment import Segment
from headpose_ros.observations import SECOND
from headpose_ros.results.rows import Fit, PoseRow
from headpose_ros.results.stored import Results
from headpose_ros.results.tables import CLOCK, MOUNTING, TRANSFORM

USUAL_FRAME_S, SHORTEST_FRAME_S = 1 / 15, 0.001


@dataclass(frozen=True)
class Reference:
    """Holds motion capture with its registration, and gives the true heads."""

    bodies: Mapping[str, Body]
    fixed: FixedParts
    registration: Registration
    frame_s: float
    fitted_until_s: float | None = None
    """None if every part was fixed."""
    residual: Residual | None = None
    """Over the whole run. None where no body is on a head."""
    residual_of_fit: Residual | None = None

    @classmethod
    def of(
        cls, bodies: Mapping[str, Body], results: Results, fixed: FixedParts, fit_s: float
    ) -> "Reference":
        """Registers the bodies on the first `fit_s` seconds in which the cameras saw someone."""
        bodies = _on_the_runs_clock({n: b for n, b in bodies.items() if b.moves}, results)
        frame_s = max(results.frame_s or USUAL_FRAME_S, SHORTEST_FRAME_S)
        known = fixed.whole(bodies)
        if not results.rows:
            if known:
                return cls(bodies, fixed, known, frame_s)
            raise InputError(
                f"{results.path}: nobody was found, so there is nothing to fit to; "
                "name another run, or give every part with --given"
            )
        until_s, end_s = results.rows[0].time_s + fit_s, results.rows[-1].time_s
        leading = Segment.of([row for row in results.rows if row.time_s < until_s])
        judge = Judge(bodies, fixed, leading, Segment.across(results.rows))
        if known:
            judge.require_best_reading(known)
            return cls(bodies, fixed, known, frame_s, None, Residual.of(bodies, judge.whole, known))
        if until_s >= end_s:
            raise InputError(f"the fit takes until {until_s:.1f} of {end_s:.1f} s; lower --fit-s")
        fit = judge.fitted()
        residuals = (Residual.of(bodies, segment, fit) for segment in (judge.whole, leading))
        return cls(bodies, fixed, fit, frame_s, until_s, *residuals)

    def left_out(self) -> list[str]:
        return [name for name in self.bodies if name not in self.registration.mountings]

    def rows(self, end_s: float) -> Iterator[PoseRow]:
        """Yields the true heads from the end of the fit, at times that all bodies share."""
        names = (name for name in self.registration.mountings if name in self.bodies)
        paths = [self._path(name, end_s) for name in names]
        return iter(heapq.merge(*paths, key=lambda row: row.time_s))

    def _path(self, name: str, end_s: float) -> Iterator[PoseRow]:
        body, fit, step_s = self.bodies[name], self._fit_of(name), self.frame_s / ROWS_PER_FRAME
        own_times_s = body.times_s - self.registration.clock_offset_s
        for first_s, last_s in stretches(own_times_s, body.longest_step_s):
            first = math.ceil(max(self.fitted_until_s or 0, first_s) / step_s)
            last = math.floor((min(end_s, last_s) + 1e-6) / step_s)
            if first <= last:
                times_s = step_s * np.arange(first, last + 1)
                ears, faces = self.registration.heads(name, body, times_s)
                yaws, tilts = angles.of_directions(faces)
                for time_s, place, yaw, tilt in zip(times_s, ears, yaws, tilts, strict=True):
                    yield PoseRow(time_s, name, place, yaw, tilt=tilt, fit=fit)

    def _fit_of(self, name: str) -> Fit:
        parts, offset_deg, clock_s = [], None, None
        if self.fixed.clock_offset_s is None:
            parts.append(CLOCK)
            clock_s = self.registration.clock_offset_s
        if self.fixed.transform is None:
            parts.append(TRANSFORM)
        if name not in self.fixed.mountings:
            parts.append(MOUNTING)
            _, offset_deg = nearest_axis(self.registration.mountings[name].forward)
        return Fit(tuple(parts), offset_deg, clock_s)


def _on_the_runs_clock(bodies: Mapping[str, Body], results: Results) -> Mapping[str, Body]:
    """Times that look like stamps are compared with stamps, and others with `time_s`."""
    start_s = min(body.times_s[0] for body in bodies.values())
    stamp_s = results.first_stamp_ns / SECOND
    if abs(start_s - stamp_s) < abs(start_s):
        return {name: body.counted_from(stamp_s) for name, body in bodies.items()}
    return bodies
