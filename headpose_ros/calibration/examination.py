"""Judges a stretch of time, and finds the best explanation where the cameras disagree."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from headpose_ros.calibration.buffer import Footage
from headpose_ros.calibration.clocks import by_true_clock, differ, timed
from headpose_ros.calibration.explanations import TIE, best_explanation, outvoted
from headpose_ros.calibration.level import Level, level_of
from headpose_ros.calibration.mount import Mount, Rig
from headpose_ros.calibration.paths import Paths
from headpose_ros.calibration.support import (
    MIN_EVIDENCE,
    SURE_SHARE,
    Support,
    onset_s,
    support_for_all,
    support_of,
    total,
)
from headpose_ros.calibration.verdict import CameraHealth, Health, known
from headpose_ros.observations import SECOND

LARGE_OFFSET_S = 0.25
"""Beyond it, the views of a turning head contradict."""
UNJUDGED = "too few heads were seen by two cameras to judge the calibration"


@dataclass(frozen=True)
class Findings:
    """Holds the verdict on a stretch as its poses were made, and what would mend it."""

    health: Health = field(default_factory=Health)
    mended: Rig = field(default_factory=dict)
    """The cameras that another clock or pose explains clearly better."""
    onsets_s: dict[str, float] = field(default_factory=dict)
    """From when, before the stretch's end. -inf if nothing in the buffer speaks for the old one."""
    confirmed: frozenset[str] = frozenset()
    outvoted: frozenset[str] = frozenset()
    """The cameras that contradict two or more others, and that nothing mends."""
    level: Level | None = None


@dataclass(frozen=True)
class Examination:
    """Holds all that a stretch is judged by, so that a thread can do it. Times end at 0."""

    start_ns: int
    end_ns: int
    span_s: float
    """How much is compared: the stretch, and before a short one some more."""
    footage: Mapping[str, Footage]
    """The whole buffer. The stretch is its end."""
    rig: Rig
    """As it was corrected."""
    adrift_s: Mapping[str, float]
    """What to add to the stamps that are on another timeline, by when they came."""
    delays_s: Mapping[str, float]
    stated_offsets_s: Mapping[str, float]
    confirmed: Collection[str]
    """By earlier stretches."""

    def level(self) -> Findings:
        return Findings(level=level_of(*self._whole.values()))

    def findings(self) -> Findings:
        paths = self._paths(self.span_s)
        if len(paths) < 2:
            return Findings(Health(notes=[UNJUDGED] * (len(self.footage) > 1)))
        as_run = support_of(rig := {camera: self._rig[camera] for camera in paths}, paths)
        if not total(as_run).seen:
            return Findings(self._health(as_run, rig, rig, ""))

        # A pose can mimic a clock, so each is explained with and without the other.
        in_step, best = rig, best_explanation(rig, paths, as_run, self.confirmed)
        if (retimed := self._in_step(rig, paths, as_run)) is not rig:
            rival = best_explanation(retimed, paths, support_of(retimed, paths), self.confirmed)
            if not best.text or TIE * rival.support.share > best.support.share:
                in_step, best = retimed, rival
        placed, cause = best.placed, best.text
        late = {c: m for c, m in in_step.items() if differ(m, self.rig[c], self.span_s)}
        mended = late | placed
        is_disputed = any(support.is_contradicted for support in as_run.values())
        return Findings(
            self._health(as_run, rig, in_step, cause),
            mended,
            {c: onset_s(c, rig[c], in_step | placed, self._whole) for c in mended},
            frozenset(camera for camera, support in as_run.items() if support.share >= SURE_SHARE),
            frozenset(outvoted(in_step | placed, paths) if is_disputed else ()),
        )

    @cached_property
    def _rig(self) -> Rig:
        return self.rig | {c: replace(self.rig[c], clock_s=s) for c, s in self.adrift_s.items()}

    @cached_property
    def _whole(self) -> dict[str, Paths]:
        return self._paths(math.inf)

    def _paths(self, span_s: float) -> dict[str, Paths]:
        paths = {}
        for camera, (viewpoint, images) in self.footage.items():
            start_ns = self.end_ns - (self._rig[camera].clock_s + span_s) * SECOND
            if recent := [image for image in images if image.stamp_ns > start_ns]:
                paths[camera] = Paths.of(Footage(viewpoint, recent), self.end_ns)
        return paths

    def _in_step(self, rig: Rig, paths: dict[str, Paths], as_run: dict[str, Support]) -> Rig:
        """The whole buffer reaches further and tells a rate better, unless a clock has stepped."""
        found = timed(rig, paths, as_run)
        is_doubtful = total(as_run).compared >= MIN_EVIDENCE and total(as_run).share < SURE_SHARE
        if found != rig or is_doubtful or any(support.is_wrong for support in as_run.values()):
            longer = timed(rig, self._whole, as_run, with_rates=True)
            recent, whole = (support_for_all(option, paths) for option in (found, longer))
            found = found if longer == rig or recent.beats(whole) else longer
        if found == rig:
            return rig
        supports = support_of(found, self._whole)
        voters = {c: paths[c] for c in rig if found[c] is not rig[c] or supports[c].is_sound}
        return found | by_true_clock(found, voters, self.delays_s)

    def _health(self, as_run: dict[str, Support], rig: Rig, in_step: Rig, cause: str) -> Health:
        faults, warnings, figures = list[str](), list[str](), {}
        for camera, support in as_run.items():
            mount, offset_s = in_step[camera], in_step[camera].clock_s - self.rig[camera].clock_s
            if differ(mount, self.rig[camera], self.span_s):
                is_left_out = camera in self.adrift_s and 2 * len(self.adrift_s) < len(rig)
                spoils = abs(offset_s) > LARGE_OFFSET_S or mount.drift or support.is_wrong
                (faults if spoils and not is_left_out else warnings).append(
                    self._clock(camera, mount)
                )
            is_timed = offset_s or (support.is_sound and support.met >= MIN_EVIDENCE)
            figures[camera] = CameraHealth(
                compared=round(support.compared, 2),
                met_share=known(support.joined / (support.compared or math.nan)),
                miss_m=known(support.miss_m),
                time_offset_s=known(offset_s if is_timed else math.nan),
            )
        faults += [cause] if cause else []
        is_judged = faults or any(support.is_sound for support in as_run.values())
        return Health(figures, faults, warnings, [] if is_judged else [UNJUDGED])

    def _clock(self, camera: str, mount: Mount) -> str:
        if mount.drift:
            fps = 1 / self._whole[camera].period_s
            return (
                f'camera "{camera}": its stamps say {fps:.2f} images a second, but its frame rate '
                f'is {fps / (1 + mount.drift):.2f}; mend its driver, or give it "stamp: arrival"'
            )
        side = "behind" if mount.clock_s > 0 else "ahead of"
        total_s = self.stated_offsets_s.get(camera, 0) + mount.clock_s
        return (
            f'camera "{camera}": its clock is {abs(mount.clock_s):.2f} s {side} the others, as '
            f'when videos start apart; in the room file give it "time_offset_s: {total_s:.2f}", '
            'or if that changes at each start, "stamp: arrival"'
        )
