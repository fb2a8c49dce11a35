"""A rough clock offset and transform, with no knowledge of which body is which person."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.signal import correlate, find_peaks
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.evaluation.matching import stretches
from headpose_ros.mocap.bodies import Body
from headpose_ros.mocap.registration import FixedParts, Transform
from headpose_ros.mocap.segment import REACH_M, Segment

STEP_S, WINDOW_STEPS = 0.1, 4
CANDIDATES = 10
MIN_INSTANTS = 15


def search(
    bodies: Sequence[Body], segment: Segment, fixed: FixedParts
) -> tuple[float, Transform] | None:
    """Returns the guess that puts the most bodies on heads. None if none does."""
    offsets = _offsets(bodies, segment) if fixed.clock_offset_s is None else [fixed.clock_offset_s]
    best, most = None, MIN_INSTANTS - 1.0
    for offset_s in offsets:
        times_s = segment.times_s + offset_s
        paths = [(body.at(times_s)[0], body.is_known(times_s)) for body in bodies]
        hits, transform = max(
            (
                (sum(len(segment.nearest(t.apply(p), known)[1]) for p, known in paths), t)
                for t in ([fixed.transform] if fixed.transform else _transforms(paths, segment))
            ),
            key=lambda guess: guess[0],
            default=(0, None),
        )
        # People who sit are on their heads at any offset, so a less likely one has to do better.
        if transform and hits > most:
            best, most = (offset_s, transform), 1.15 * hits
    return best


def _offsets(bodies: Sequence[Body], segment: Segment) -> list[float]:
    """Returns clock offsets, the likeliest first.

    How fast a head moves and turns is the same in every frame.
    """
    own_grid_s = np.arange(segment.times_s[0], segment.times_s[-1], STEP_S)
    if len(own_grid_s) <= WINDOW_STEPS:
        return []
    # Long gaps are cut down to the segment's length, which keeps their two sides apart.
    length_s = STEP_S * (len(own_grid_s) + WINDOW_STEPS)
    spans = stretches(np.sort(np.concatenate([body.times_s for body in bodies])), length_s)
    grid_s = np.concatenate([np.arange(start, end + length_s, STEP_S) for start, end in spans])
    instants = np.searchsorted(segment.times_s, own_grid_s)
    tracks = [
        _activity(positions[instants], faces[instants])
        for positions, faces in zip(segment.positions, segment.faces, strict=True)
    ]
    total = 0.0
    for body in bodies:
        positions, rotations = body.at(grid_s)
        positions[~body.is_known(grid_s)] = np.nan
        activity = _activity(positions, rotations.as_matrix().reshape(-1, 9))
        total += np.max([sum(map(correlate, activity, track)) for track in tracks], axis=0)
    # Each score is that of the segment's last window, laid on this step of the grid.
    scores = np.pad(np.asarray(total)[: len(grid_s)], 1, constant_values=-np.inf)
    peaks = find_peaks(scores, distance=5)[0]
    steps = peaks[np.argsort(-scores[peaks])][:CANDIDATES] - 1
    return list(grid_s[steps] - own_grid_s[-1 - WINDOW_STEPS])


def _activity(positions: Array, directions: Array) -> Array:
    """Returns speed and rate of turn as 2 × N, standardised, and 0 where they are unknown."""
    changes = np.array(
        [
            np.linalg.norm(values[WINDOW_STEPS:] - values[:-WINDOW_STEPS], axis=1)
            for values in (positions, directions)
        ]
    )
    is_known = ~np.isnan(changes).any(axis=0)
    activity = np.zeros_like(changes)
    if is_known.any():
        known = np.sqrt(changes[:, is_known])
        activity[:, is_known] = (known - known.mean(1)[:, None]) / (known.std(1)[:, None] + 0.01)
    return activity


def _transforms(paths: Sequence[tuple[Array, Array]], segment: Segment) -> Iterator[Transform]:
    """Yields a transform for each body and track whose paths have the same shape."""
    for positions, is_known in paths:
        for track in segment.positions:
            both = is_known & ~np.isnan(track[:, 0])
            if both.sum() >= MIN_INSTANTS:
                transform = rigid_fit(positions[both], track[both])
                misses = np.linalg.norm(transform.apply(positions[both]) - track[both], axis=1)
                if np.median(misses) < REACH_M:
                    yield transform


def rigid_fit(sources: Array, targets: Array) -> Transform:
    """Fits a rigid transform by Kabsch's method. SciPy's would warn of each straight path."""
    middle, goal = sources.mean(axis=0), targets.mean(axis=0)
    left, _, right = np.linalg.svd((targets - goal).T @ (sources - middle))
    rotation = Rotation.from_matrix(left * [1, 1, np.linalg.det(left @ right)] @ right)
    return Transform(rotation, goal - rotation.apply(middle))
