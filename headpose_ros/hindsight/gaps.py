"""Fills in the poses of someone who is out of sight for a moment."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from headpose_ros.geometry import angles, circular
from headpose_ros.observations import SECOND, HeadPose, HeadPoses

LONGEST_NS = 5 * SECOND // 2
STRAY_M_PER_S, TURN_PER_ROOT_S = 0.3, math.radians(50)
"""How fast the doubt grows towards the middle of a gap."""


def bridged(instants: Iterable[HeadPoses]) -> Iterator[HeadPoses]:
    held: deque[tuple[HeadPoses, dict[int, HeadPose]]] = deque()
    for poses in instants:
        while held and not 0 <= poses.stamp_ns - held[0][0].stamp_ns <= LONGEST_NS:
            yield _whole(*held.popleft())
        for head in poses.heads:
            missed: list[tuple[int, dict[int, HeadPose]]] = []
            for earlier, heads in reversed(held):
                if last := heads.get(head.person):
                    for stamp_ns, others in missed:
                        spans_s = (
                            (stamp_ns - earlier.stamp_ns) / SECOND,
                            (poses.stamp_ns - stamp_ns) / SECOND,
                        )
                        others[head.person] = _between(last, head, *spans_s)
                    break
                missed.append((earlier.stamp_ns, heads))
        held.append((poses, {head.person: head for head in poses.heads}))
    yield from (_whole(*instant) for instant in held)


def _whole(poses: HeadPoses, heads: dict[int, HeadPose]) -> HeadPoses:
    return replace(poses, heads=tuple(heads[person] for person in sorted(heads)))


def _between(before: HeadPose, after: HeadPose, since_s: float, until_s: float) -> HeadPose:
    """No camera saw it, so it has none."""
    gap_s = max(since_s + until_s, 1e-9)
    share, unseen_s = since_s / gap_s, since_s * until_s / gap_s
    yaw, tilt, roll = (
        angles.interpolate(getattr(before, angle), getattr(after, angle), share)
        for angle in ("yaw", "tilt", "roll")
    )
    known_std = before.yaw_std + share * (after.yaw_std - before.yaw_std)
    std = math.hypot(known_std, TURN_PER_ROOT_S * math.sqrt(unseen_s))
    distribution, step = circular.bump(yaw, std), after.position - before.position
    doubt = (1 - share) * before.position_covariance + share * after.position_covariance
    return HeadPose(
        person=before.person,
        position=before.position + share * step,
        position_covariance=doubt + (STRAY_M_PER_S * unseen_s) ** 2 * np.eye(3),
        yaw=yaw,
        yaw_std=circular.spread(distribution, yaw),
        tilt=tilt,
        distribution=distribution,
        cameras=(),
        roll=roll,
        velocity=step / gap_s,
    )
