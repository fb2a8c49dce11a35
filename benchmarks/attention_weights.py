"""Fits the attention stage, and the simulated meeting's movements, to the café's `fit` half."""

from itertools import pairwise

import numpy as np
from scipy.optimize import least_squares, minimize
from scipy.special import log_expit

from benchmarks.cafe import FPS, Visit, cafe_targets, visits
from benchmarks.data import Data
from headpose_ros.arrays import Array
from headpose_ros.attention.chances import Scenery
from headpose_ros.attention.gaze import Gaze, HeadHistory
from headpose_ros.geometry import angles

OUTLIER = np.radians(12)
FIXATION, MIN_FRAMES, SETTLED_FRAMES = np.radians(6), 3, 8
SHIFT_EDGES_DEG = (0, 10, 15, 25, 40, 60, 180)


def measure(data: Data) -> None:
    people, targets = visits(data, "fit"), cafe_targets(data)
    heads = [poses.heads[0] for visit in people for poses in visit.poses]
    directions = np.array([(head.yaw, head.tilt) for head in heads])
    cues = np.concatenate(list(map(_cues, people)))
    leads = angles.difference(np.vstack([visit.gazes for visit in people]), directions)
    is_tracked = np.isfinite(leads).all(axis=1)

    def errors(weights: Array) -> Array:
        return np.ravel((leads - (cues * weights.reshape(2, 2)).sum(axis=2))[is_tracked])

    weights = least_squares(errors, np.zeros(4), loss="soft_l1", f_scale=OUTLIER).x
    scatters = 1.25 * np.abs(errors(weights)).reshape(-1, 2).mean(axis=0)
    print("LEAD_WEIGHTS =", weights.reshape(2, 2).round(2).tolist())
    print("SCATTERS, in degrees =", np.degrees(scatters).round(1).tolist())

    aims = directions + (cues * weights.reshape(2, 2)).sum(axis=2)
    gazes = [Gaze(yaw, tilt, scatters[0], scatters[1]) for yaw, tilt in aims]
    seen = np.concatenate([visit.targets for visit in people])
    scenery = Scenery.of([target.corners for target in targets if target.corners is not None])
    inputs = scenery.cues(np.array([head.position for head in heads]), gazes)[seen != ""]
    signs = np.where(seen[seen != "", None] == [target.name for target in targets], 1, -1)
    fit = minimize(lambda w: -1e3 * log_expit(signs * (inputs @ w)).mean(), np.ones(4))
    print("WEIGHTS =", fit.x.round(2).tolist())
    _print_movements(people)


def _cues(visit: Visit) -> Array:
    history, cues = HeadHistory(), []
    for poses in visit.poses:
        history.add(poses.heads[0], 1 / FPS)
        cues.append(history.cues(0))
    return np.array(cues)


def _print_movements(people: list[Visit]) -> None:
    frames, stays, shifts = [], [], []
    for visit in people:
        heads = np.unwrap([poses.heads[0].yaw for poses in visit.poses])
        gazes = heads + angles.difference(visit.gazes[:, 0], heads)
        fixations = _fixations(gazes)
        frames += [end - start for start, end in fixations]
        for (_, left), (start, end) in pairwise(fixations):
            before, after = visit.targets[left - 1], visit.targets[(start + end) // 2]
            stays += [before == after] if before not in ("", "elsewhere") and after else []
            if start - left < 2 * MIN_FRAMES and end - start >= SETTLED_FRAMES:
                shifts.append(
                    np.array([np.median(gazes[start:end]), heads[end - 1]]) - heads[left - 1]
                )
    print(
        f"FIXATION_S, FIXATION_SPREAD = {np.median(frames) / FPS:.2f}, {np.std(np.log(frames)):.2f}"
    )
    print(f"STAYING_SHARE = {np.mean(stays):.2f}")
    eyes, head = np.degrees(shifts).T
    for low, high in pairwise(SHIFT_EDGES_DEG):
        within = (np.abs(eyes) > low) & (np.abs(eyes) < high)
        share = np.median(head[within] / eyes[within])
        scatter = 1.48 * np.median(np.abs(head - share * eyes)[within])
        shift = np.median(np.abs(eyes[within]))
        print(f"shift {shift:.0f}°: share {share:.2f}, scatter {scatter:.1f}°")


def _fixations(gazes: Array) -> list[tuple[int, int]]:
    """Returns the first frame, and that after the last, of each time that the gaze's yaw rests."""
    cuts = [0]
    for index in range(1, len(gazes)):
        if not abs(gazes[index] - np.median(gazes[cuts[-1] : index])) <= FIXATION:
            cuts.append(index)
    return [(start, end) for start, end in pairwise(cuts) if end - start >= MIN_FRAMES]
