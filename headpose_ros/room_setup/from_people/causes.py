"""Says in words why a camera is not placed yet, and where to walk."""

import numpy as np

from headpose_ros.fusion.fitting.mount import Mount
from headpose_ros.fusion.fitting.paths import RAY, STEP_S, Paths

MIN_SEEN_S, MIN_WALK_M = 3.0, 1.5
MIN_WIDTH_SHARE, MIN_DEPTH_RATIO = 0.22, 1.5
"""Walks should reach this far from the middle of a view to each side, and from near to far."""


def why_not_placed(paths: Paths, is_alone: bool, is_joined: bool) -> str:
    """Returns the likeliest cause. `is_joined` tells that its heads were matched with others'."""
    if STEP_S * paths.heads.are_seen.any(axis=1).sum() < MIN_SEEN_S:
        return "it has hardly seen a head; walk through its view, at 3 or more images a second"
    if _longest_walk_m(paths) < MIN_WALK_M:
        return "nobody walked in its view, and turning on the spot is not enough; walk about"
    if is_alone or is_joined:
        return f"the walks do not fix it; {where_to_walk(paths) or 'walk all over the room'}"
    return (
        "none of its heads moves like one in another camera, so it shares no view, is mirrored, "
        "or shows another time; walk where it and another camera both see you"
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


def _longest_walk_m(paths: Paths) -> float:
    seen = Mount.of(paths.viewpoint).read(paths.heads.channels[paths.heads.are_seen])
    points, numbers = seen.rays * seen.depths[:, None], paths.heads.paths[paths.heads.are_seen]
    spans = (
        np.ptp(np.percentile(points[numbers == n], [5, 95], axis=0), axis=0)
        for n in np.unique(numbers)
    )
    return float(max(map(np.linalg.norm, spans)))
