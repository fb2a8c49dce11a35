"""Lets the explanations of a disagreement compete: a bump, a usual mistake, or none that helps."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from headpose_ros.calibration.bumps import placed_again
from headpose_ros.calibration.mistakes import cures
from headpose_ros.calibration.mount import Rig
from headpose_ros.calibration.paths import Paths
from headpose_ros.calibration.support import (
    MIN_EVIDENCE,
    SURE_SHARE,
    Support,
    support_for_all,
    support_of,
    total,
)
from headpose_ros.calibration.verdict import named

MAX_BUMP_SUSPECTS, TIE = 3, 0.97
HEAD_HEIGHTS_M = (-0.2, 2.4)
SEE_THE_GRIDS = "see whether the grids of `headpose check` lie on the floor"


class Explanation(NamedTuple):
    """Says why cameras disagree, and how well they would agree without that."""

    text: str
    """Empty if they agree."""
    support: Support
    placed: Rig
    """The camera's new pose, where it can be mended."""


def best_explanation(
    rig: Rig,
    paths: Mapping[str, Paths],
    supports: Mapping[str, Support],
    confirmed: Collection[str],
) -> Explanation:
    """Cameras that were `confirmed` earlier have no mistake in their calibration."""
    now = total(supports)
    rivals = [bump for bump in _bumps(rig, paths, supports) if bump.support.beats(now)]
    doubted = [camera for camera, s in supports.items() if s.seen and s.share < SURE_SHARE]
    if rivals or any(supports[camera].is_wrong or camera not in confirmed for camera in doubted):
        rivals += [Explanation(*cure, {}) for cure in cures(rig, paths, supports)]
    if rivals := sorted((r for r in rivals if r.support.is_sound), key=lambda r: -r.support.met):
        best, *ties = (
            rival for rival in rivals[:2] if rival.support.met > TIE * rivals[0].support.met
        )
        # In a symmetric room, two explanations can look the same.
        text = "; or else ".join(dict.fromkeys(rival.text for rival in (best, *ties)))
        return Explanation(text, best.support, {} if ties else best.placed)
    is_poor = now.compared >= MIN_EVIDENCE * len(rig) and not now.is_sound
    if is_poor or any(support.is_wrong for support in supports.values()):
        return Explanation(_wrong_poses(outvoted(rig, paths) or list(rig), supports), now, {})
    return Explanation(_out_of_room(supports) or ("" if confirmed else _unseen(supports)), now, {})


def _bumps(
    rig: Rig, paths: Mapping[str, Paths], supports: Mapping[str, Support]
) -> list[Explanation]:
    suspects = sorted((c for c in rig if supports[c].compared), key=lambda c: supports[c].share)
    bumps = []
    for camera in suspects[:MAX_BUMP_SUSPECTS]:
        if mount := placed_again(camera, rig, paths):
            # One other camera cannot tell which of the two has moved, or where to.
            others = support_for_all({c: m for c, m in rig.items() if c != camera}, paths)
            placed = {camera: mount} if others.share >= SURE_SHARE else {}
            if not placed and supports[camera].compared < MIN_EVIDENCE:
                continue  # some turn makes any two posters meet
            text = _wrong_poses(list(placed or rig), supports)
            bumps.append(Explanation(text, support_for_all(rig | {camera: mount}, paths), placed))
    return bumps


def _unseen(supports: Mapping[str, Support]) -> str:
    busy = [camera for camera, support in supports.items() if support.missed > 2 * MIN_EVIDENCE]
    if not busy or total(supports).met > MIN_EVIDENCE / 2:
        return ""
    return f"{named(busy)}: people are seen, but no other camera finds them there; {SEE_THE_GRIDS}"


def outvoted(rig: Rig, paths: Mapping[str, Paths]) -> list[str]:
    """Returns the cameras without which most others agree.

    One head is enough for that, since leaving a camera out for a while costs little.
    """
    rest = dict(rig)
    while 2 * len(rest) > len(rig) and len(rest) > 1:
        supports = support_of(rest, paths)
        if not (wrong := [c for c, support in supports.items() if support.is_contradicted]):
            return [
                camera
                for camera in rig
                if camera not in rest and total(supports).share >= SURE_SHARE
            ]
        del rest[min(wrong, key=lambda camera: supports[camera].share)]
    return []


def _wrong_poses(cameras: list[str], supports: Mapping[str, Support]) -> str:
    figure = f"only {total({c: supports[c] for c in cameras}).share:.0%} of the heads match"
    if len(cameras) == len(supports):
        return (
            f"{named(cameras)} all see heads, but their rays miss each other ({figure}); a pose or "
            f"lens is wrong, so run `headpose calibrate people --anew`, or {SEE_THE_GRIDS}"
        )
    own = "its" if len(cameras) == 1 else "their"
    return (
        f"{named(cameras)}: {own} rays miss the others' ({figure}), so {own} pose or lens is "
        "wrong, as after a bump; run `headpose calibrate people --anew`, or go on with --cameras"
    )


def _out_of_room(supports: Mapping[str, Support]) -> str:
    heights_m = [s.height_m for s in supports.values() if s.is_sound]
    if not heights_m or HEAD_HEIGHTS_M[0] < (height_m := np.median(heights_m)) < HEAD_HEIGHTS_M[1]:
        return ""
    return (
        f"{named(supports)}: people are seen, but with their heads at z = {height_m:.1f} m, so the "
        f'floor is not at z = 0; set "origin_height_m", and {SEE_THE_GRIDS}'
    )
