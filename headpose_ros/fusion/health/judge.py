"""Judges a stretch of time, and finds the likeliest cause where the cameras disagree."""

from collections.abc import Mapping

import numpy as np

from headpose_ros.fusion.health import clocks
from headpose_ros.fusion.health.agreement import MIN_EVIDENCE, MIN_SHARE, Agreement
from headpose_ros.fusion.health.mistakes import named, usual_mistakes
from headpose_ros.fusion.health.stretches import Stretch
from headpose_ros.fusion.health.traces import Traces
from headpose_ros.fusion.health.verdict import CameraHealth, Health, known
from headpose_ros.observations import SECOND
from headpose_ros.views.instants import JUMP_NS
from headpose_ros.views.rays import ACROSS_M

MAX_DOUBLED, DOUBLED_TOLERANCE = 0.07, 0.55
"""Where this share of the heads is reported twice, rays are allowed only this much of a miss."""
SMALL_OFFSET_S, LARGE_OFFSET_S = 0.05, 0.25
"""The first goes unnoticed. Beyond the second, the views of a turning head contradict."""
CURED_SHARE, CURED_GAIN, TIE = 0.75, 1.15, 0.97
"""Without a mistake, the rays have to meet this often, and this many times as often as with it."""
ALIKE_GAIN = 1.5
MIN_CURED = 1.5
"""What one head that never stirs gives, if three cameras meet at it."""
MIN_REPORTED, WALK_M = 0.05, 1.0
"""Heads per instant under which a result is empty, and a way that no face on a screen goes."""
SEE_THE_GRIDS = "see whether the grids of `headpose check` lie on the floor"


class Judge:
    """Gives verdicts on the stretches of one room."""

    def __init__(self, time_offsets_s: Mapping[str, float] | None = None) -> None:
        """`time_offsets_s` has what is added to the cameras' stamps already."""
        self._time_offsets_s = time_offsets_s or {}
        self._searched: tuple[set[str], set[str]] = set(), set()
        self._mistake = ""
        """Kept while the same cameras are in doubt, since the search takes seconds."""

    def verdict(self, stretch: Stretch) -> Health:
        if not (traces := stretch.traces()):
            return Health()
        tolerance = DOUBLED_TOLERANCE if stretch.doubled > MAX_DOUBLED * stretch.reported else 1.0
        as_stamped = Agreement(traces)
        faults: list[str] = []
        warnings: list[str] = []
        notes: list[str] = []

        # Clocks first: while they differ, no pose can be judged.
        far = clocks.offsets_by_arrival(traces)
        offsets = _confirmed_offsets(traces, far, tolerance)
        late = {c: s for c, s in offsets.items() if abs(s) > _allowed_s(traces, c)}
        in_step = _shifted(traces, late)
        agreement = Agreement(in_step) if late else as_stamped
        left_out = {c for c, s in far.items() if abs(s) > JUMP_NS / SECOND}
        for camera, offset in late.items():
            spoils = abs(offset) > LARGE_OFFSET_S or camera in as_stamped.suspects(tolerance)
            is_outvoted = camera in left_out and 2 * len(left_out) < len(traces)
            (faults if spoils and not is_outvoted else warnings).append(self._clock(camera, offset))

        # Then the poses and lenses.
        is_empty = stretch.reported < MIN_REPORTED * stretch.instants
        is_disputed = stretch.reported - stretch.disputed < MIN_REPORTED * stretch.instants
        if cause := self._cause(in_step, agreement, tolerance):
            faults.append(cause)
        elif is_disputed and not faults and (busy := _cameras_with_people(in_step, agreement)):
            faults.append(
                f"{named(busy)}: people are seen, but no other camera finds them there, or their "
                f"place is no head's; {SEE_THE_GRIDS}"
            )
        elif is_empty and not faults:
            notes.append(f"nobody was found; if people were there, {SEE_THE_GRIDS}")
        elif len(traces) > 1 and agreement.met.sum() < MIN_CURED:
            notes.append("too few heads were seen by two cameras to judge the calibration")
        return Health(_figures(stretch, traces, as_stamped, offsets), faults, warnings, notes)

    def _clock(self, camera: str, offset_s: float) -> str:
        side = "behind" if offset_s > 0 else "ahead of"
        total_s = self._time_offsets_s.get(camera, 0) + offset_s
        return (
            f'camera "{camera}": its clock is {abs(offset_s):.2f} s {side} the others, as when '
            f'videos start apart; in the room file give it "time_offset_s: {total_s:.2f}", '
            'or if that changes at each start, "stamp: arrival"'
        )

    def _cause(self, traces: Traces, agreement: Agreement, tolerance: float) -> str:
        """Returns why the rays miss each other, or nothing if they do not."""
        suspects = agreement.suspects(tolerance)
        doubted = list(dict.fromkeys(suspects + agreement.oddities())) if len(traces) > 1 else []
        if (set(suspects), set(doubted)) != self._searched:
            self._searched = set(suspects), set(doubted)
            self._mistake = _likeliest_mistake(traces, agreement, doubted) if doubted else ""
        return self._mistake or (_wrong_poses(traces, agreement, tolerance) if suspects else "")


def _allowed_s(traces: Traces, camera: str) -> float:
    return max(SMALL_OFFSET_S, 0.75 * traces[camera].period_s)


def _shifted(traces: Traces, offsets_s: Mapping[str, float]) -> Traces:
    return {
        c: trace.shifted(offsets_s[c]) if c in offsets_s else trace for c, trace in traces.items()
    }


def _confirmed_offsets(traces: Traces, far: dict[str, float], tolerance: float) -> dict[str, float]:
    """Leaves out the offsets after which a camera's rays still miss: its pose only mimics one."""
    fine = clocks.offsets_by_motion(_shifted(traces, far))
    offsets = far | {camera: far.get(camera, 0) + offset for camera, offset in fine.items()}
    if all(abs(offset) <= _allowed_s(traces, camera) for camera, offset in offsets.items()):
        return offsets
    shifted = _shifted(traces, offsets)
    misplaced = _outliers(shifted, Agreement(shifted), tolerance)
    return far | {camera: offset for camera, offset in offsets.items() if camera not in misplaced}


def _outliers(traces: Traces, agreement: Agreement, tolerance: float) -> list[str]:
    """Returns the cameras without which most others agree, or all if there are no such."""
    rest = dict(traces)
    while suspects := agreement.suspects(tolerance):
        del rest[suspects[0]]
        if 2 * len(rest) <= len(traces):
            return list(traces)
        agreement = Agreement(rest)
    return [camera for camera in traces if camera not in rest]


def _likeliest_mistake(traces: Traces, agreement: Agreement, doubted: list[str]) -> str:
    """Undoes each usual mistake in turn. Returns that which makes the rays meet, if any does."""
    cures: dict[str, float] = {}
    for text, undone, doubt_m in usual_mistakes(traces, doubted):
        cured = Agreement(traces | undone, doubt_m)
        changed = np.isin(cured.cameras, list(undone))
        met, compared = cured.met[changed].sum(), cured.compared[changed].sum()
        is_met = met >= CURED_SHARE * compared and (cured.joined[changed] >= MIN_SHARE).all()
        meets_more = cured.met.sum() >= max(MIN_CURED, CURED_GAIN * agreement.met.sum())
        # Someone in the middle of a symmetric room is where all rays meet, however mixed up.
        least_alike = max(
            MIN_EVIDENCE, CURED_SHARE * cured.met.sum(), ALIKE_GAIN * agreement.alike.sum()
        )
        has_gained = meets_more or cured.alike.sum() >= least_alike
        if is_met and has_gained and (doubt_m > ACROSS_M or not cured.suspects()):
            cures[text] = max(cures.get(text, 0), cured.met.sum() + cured.alike.sum())
    # In a symmetric room, two mistakes can look the same.
    best = sorted(cures, key=lambda text: -cures[text])[:2]
    return "; or else ".join(text for text in best if cures[text] >= TIE * cures[best[0]])


def _wrong_poses(traces: Traces, agreement: Agreement, tolerance: float) -> str:
    outliers = _outliers(traces, agreement, tolerance)
    rest = {camera: trace for camera, trace in traces.items() if camera not in outliers}
    if rest and (Agreement(rest).shares < CURED_SHARE).any():
        outliers = list(traces)
    theirs = np.isin(agreement.cameras, outliers)
    share = agreement.met[theirs].sum() / agreement.compared[theirs].sum()
    figures = f"only {share:.0%} meet"
    if np.isfinite(misses_m := agreement.misses[theirs, 0]).any():
        figures = f"{share:.0%} meet, and they miss by up to {100 * np.nanmax(misses_m):.0f} cm"
    if len(outliers) == len(traces):
        return (
            f"{named(outliers)} all see heads, but their rays miss each other ({figures}); several "
            f"poses or lenses are wrong, so {SEE_THE_GRIDS}"
        )
    own = "its" if len(outliers) == 1 else "their"
    return (
        f"{named(outliers)}: {own} rays miss the others' ({figures}), so {own} pose or lens is "
        "wrong, as after a bump; run `headpose calibrate people --anew`, or go on with --cameras"
    )


def _cameras_with_people(traces: Traces, agreement: Agreement) -> list[str]:
    """Returns those that saw more than an empty room with its posters and screens can show."""
    lively = [
        camera
        for camera, seen in zip(traces, agreement.seen, strict=True)
        if seen >= MIN_EVIDENCE and np.isfinite(traces[camera].pans).any(axis=1).mean() > 0.5
    ]
    has_walker = any(traces[camera].longest_walk_m > WALK_M for camera in lively)
    return lively if has_walker or 2 * len(lively) > max(2, len(traces)) else []


def _figures(
    stretch: Stretch, traces: Traces, agreement: Agreement, offsets_s: Mapping[str, float]
) -> dict[str, CameraHealth]:
    return {
        camera: CameraHealth(
            images=stretch.images(camera),
            heads_per_image=round(float(np.isfinite(trace.pans).sum(axis=1).mean()), 2),
            compared=round(float(agreement.compared[index]), 2),
            met_share=known(agreement.shares[index]),
            miss_m=known(agreement.misses[index, 0]),
            time_offset_s=known(offsets_s.get(camera, np.nan)),
        )
        for index, (camera, trace) in enumerate(traces.items())
    }
