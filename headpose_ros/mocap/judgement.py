"""Finds a registration, and refuses one that would blame the cameras for the motion capture."""

from collections.abc import Mapping
from dataclasses import dataclass

from headpose_ros.errors import InputError
from headpose_ros.mocap.bodies import Body
from headpose_ros.mocap.conventions import CONVENTIONS, Convention
from headpose_ros.mocap.fitting import Fitter
from headpose_ros.mocap.registration import FixedParts, Registration
from headpose_ros.mocap.residual import Residual
from headpose_ros.mocap.segment import Segment

MAX_MISS_M, MAX_YAW_MISS_DEG = 0.12, 40
CLEARLY_BETTER = 1.5
"""The ratio of two readings' `Residual.size` that noise does not explain.

No limit on the residual alone would do: a misread quaternion may miss by less than an honest but
noisy estimator, which in turn fits no better under any other reading.
"""
EQUALLY_GOOD = 1.2
MAX_RIVAL_YAW_DEG = 25
"""A reading that misses by more explains nothing, however much worse the other is."""
WALK = "People have to walk and look about in that time (--fit-s)"


@dataclass(frozen=True)
class Judge:
    """Fits on the `leading` segment alone, but compares readings on the whole run."""

    bodies: Mapping[str, Body]
    fixed: FixedParts
    leading: Segment
    whole: Segment

    def fitted(self) -> Registration:
        fitter = Fitter(self.bodies, self.leading, self.fixed)
        fit = fitter.fit()
        residual = Residual.of(self.bodies, self.leading, fit) if fit else None
        if fit is None or residual is None:
            self.require_best_reading(None)
            raise self._mismatch(
                "no body follows a head",
                f"Check that it is this run's, in metres, and that --bodies names heads. {WALK}",
            )
        if cause := fitter.undetermined(fit):
            raise self._mismatch(f"{cause} with --given (residual: {residual})", WALK)
        self.require_best_reading(fit)
        if residual.position_m > MAX_MISS_M or residual.yaw_deg > MAX_YAW_MISS_DEG:
            raise self._mismatch(
                f"the best fit leaves a residual of {residual}",
                "Check that it is this run's, that the markers are fixed to the heads, and --given",
            )
        return fit

    def require_best_reading(self, fit: Registration | None) -> None:
        """Refuses the motion capture if it fits clearly better in another convention."""
        segment = self.whole if fit and Residual.of(self.bodies, self.whole, fit) else self.leading
        own = Residual.of(self.bodies, segment, fit) if fit else None
        rivals = [
            (residual, convention)
            for convention in CONVENTIONS
            if (residual := self._under(convention, segment, fit if own else None))
            and residual.position_m <= MAX_MISS_M
            and residual.yaw_deg <= MAX_RIVAL_YAW_DEG
        ]
        if not rivals:
            return
        best = min((residual for residual, _ in rivals), key=lambda residual: residual.size)
        if own is None or own.size > CLEARLY_BETTER * best.size:
            # Of heads that stay level, two conventions may give the same.
            causes = ", or ".join(
                f"{convention.cause} (in a table, {convention.remedy})"
                for residual, convention in sorted(rivals, key=lambda rival: rival[0].size)
                if residual.size < EQUALLY_GOOD * best.size
            )
            as_written = f"the residual is {own}" if own else "no body follows a head"
            raise InputError(
                f"cannot fit the motion capture: it seems that {causes}. As it is written, "
                f"{as_written}; once corrected, the residual is {best}"
            )

    def _under(
        self, convention: Convention, segment: Segment, near: Registration | None
    ) -> Residual | None:
        bodies = {name: convention.corrected(body) for name, body in self.bodies.items()}
        fit = self.fixed.whole(bodies) or Fitter(bodies, self.leading, self.fixed).fit(
            near.clock_offset_s if near else None, rounds=1
        )
        return Residual.of(bodies, segment, fit) if fit else None

    def _mismatch(self, cause: str, advice: str) -> InputError:
        start_s, end_s = self.leading.times_s[[0, -1]]
        return InputError(
            f"cannot fit the motion capture from {start_s:.1f} to {end_s:.1f} s: {cause}. {advice}"
        )
