"""Says in words why a camera is not placed yet, and where to walk."""

import numpy as np

from headpose_ros.calibration.mount import Mount
from headpose_ros.calibration.paths import MAX_STEP_S, RAY, Paths

MIN_SEEN_S = 3.0
MIN_WIDTH_SHARE, MIN_DEPTH_RATIO = 0.22, 1.5
"""Walks should reach this far from the middle of a view to each side, and from near to far."""


def why_not_placed(paths: Paths, is_joined: bool, is_ambiguous: bool) -> str:
    """Returns the likeliest cause. `is_joined` tells that its heads were matched with others'."""
    if paths.period_s * paths.heads.are_seen.any(axis=1).sum() < MIN_SEEN_S:
        return "it has hardly seen a head; it needs people in view, at 3 or more images a second"
    if paths.period_s > MAX_STEP_S:
        return "it takes under 3 images a second, which is too few to follow a head"
    if is_ambiguous:
        return (
            "the footage is ambiguous, since several starting times and places fit it, as when "
            "people walk laps or keep still; it needs people who turn their heads or change course"
        )
    if is_joined:
        return (
            "the heads are in too few places to fix it, and turning on the spot is not enough; "
            f"it needs more seated people, or someone to {where_to_walk(paths) or 'walk about'}"
        )
    return (
        "none of its heads moves like one in another camera, so it shares no view, is mirrored, "
        "or shows another time; it needs someone whom it and another camera both see"
    )


def where_to_walk(paths: Paths) -> str:
    """Names the part of a view in which people have been least. Empty if there is none."""
    if not paths.heads.are_seen.any():
        return "walk into its view"
    channels = paths.heads.channels[paths.heads.are_seen]
    left, _, right, _ = paths.viewpoint.bounds
    across = (np.arctan2(*channels[:, RAY][:, [0, 2]].T) - np.arctan(left)) / np.ptp(
        np.arctan([left, right])
    )
    leftmost, rightmost = np.percentile(across, [2, 98]) - 0.5
    nearest, furthest = np.percentile(Mount.of(paths.viewpoint).read(channels).depths, [2, 98])
    lacking = {
        "to the left of its image": leftmost > -MIN_WIDTH_SHARE,
        "to the right of its image": rightmost < MIN_WIDTH_SHARE,
        "towards it and away from it": furthest < MIN_DEPTH_RATIO * nearest,
    }
    ways = [way for way, is_lacking in lacking.items() if is_lacking]
    return f"walk {', and '.join(ways)}" if ways else ""
