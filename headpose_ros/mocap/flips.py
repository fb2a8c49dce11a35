"""Finds where a tracker has confused a rigid body's markers, and so turned it in an instant."""

import math
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array

FASTEST_TURN_PER_S, JITTER = math.radians(700), math.radians(10)
"""No head turns faster, and no tracker is noisier."""
SAME_WAY = math.radians(40)
"""Jumps that add up to less have cancelled. Markers that can be confused are further apart."""
UNSEEN_TURN, LONGEST_DROPOUT_S, LONGEST_FLIP_S = math.radians(120), 1.5, 10
"""A head seldom turns this far in one short dropout, let alone in the next one as well."""


def flipped(times_s: Array, quaternions: Array, interval_s: float, longest_step_s: float) -> Array:
    """Returns whether each pose is flipped. A step above `longest_step_s` is a dropout."""
    is_flipped = np.zeros(len(times_s), bool)
    steps_s = np.diff(times_s)
    is_jump = _turns(quaternions) > _possible_turns(steps_s, interval_s)
    edges = [0, *np.flatnonzero(steps_s > longest_step_s) + 1, len(times_s)]
    for start, end in pairwise(edges):
        if (jumps := is_jump[start : end - 1]).any():
            is_flipped[start:end] = _in_the_minority(quaternions[start:end], jumps)
    kept = np.flatnonzero(~is_flipped)
    is_flipped[kept] = _between_dropouts(times_s[kept], quaternions[kept], interval_s)
    return is_flipped


def _turns(quaternions: Array) -> Array:
    cosines = np.abs((quaternions[1:] * quaternions[:-1]).sum(axis=1))
    return np.asarray(2 * np.arccos(cosines.clip(max=1)))


def _possible_turns(steps_s: Array, interval_s: float) -> Array:
    """Poses that are stamped on arrival may be further apart than their stamps."""
    return np.asarray(JITTER + FASTEST_TURN_PER_S * np.maximum(steps_s, interval_s))


def _in_the_minority(quaternions: Array, is_jump: Array) -> Array:
    """Adds the jumps up to tell which way round the body is, and trusts the commonest way."""
    ways, way = [Rotation.identity().as_quat()], 0
    way_of = np.full(len(quaternions), -1)  # which stays for the poses within a jump
    changes = np.diff(np.concatenate([[1], is_jump, [1]]).astype(int))
    starts, ends = np.flatnonzero(changes < 0), np.flatnonzero(changes > 0)
    for number, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if number:
            before, after = Rotation.from_quat(quaternions[[ends[number - 1], start]])
            jump = before.inv() * after
            reached = (Rotation.from_quat(ways[way]) * jump).as_quat()
            likeness = np.abs(np.array(ways) @ reached)
            way = int(likeness.argmax())
            # The head turned as well, so jumps cancel only roughly.
            if likeness[way] < math.cos(max(SAME_WAY, jump.magnitude() / 2) / 2):
                way = len(ways)
                ways.append(reached)
        way_of[start : end + 1] = way
    return np.asarray(way_of != np.bincount(way_of[way_of >= 0], minlength=1).argmax())


def _between_dropouts(times_s: Array, quaternions: Array, interval_s: float) -> Array:
    """Finds short stretches in which a body came back from a dropout the wrong way round."""
    is_flipped, steps_s = np.zeros(len(times_s), bool), np.diff(times_s)
    possible = _possible_turns(steps_s, interval_s).clip(max=UNSEEN_TURN)
    jumps = np.flatnonzero((_turns(quaternions) > possible) & (steps_s <= LONGEST_DROPOUT_S))
    edges = np.array([0, *jumps + 1, len(times_s)])
    lengths = np.diff(edges)
    for number, (start, end) in enumerate(pairwise(edges[1:-1]), start=1):
        is_shortest = lengths[number] <= max(lengths[number - 1], lengths[number + 1])
        if is_shortest and not is_flipped[start - 1]:
            is_flipped[start:end] = times_s[end - 1] - times_s[start] <= LONGEST_FLIP_S
    return is_flipped
