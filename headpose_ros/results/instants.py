"""Turns stored rows back into the poses of each instant, as far as attention needs them."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from headpose_ros.attention.episodes import STEADY_NS
from headpose_ros.errors import InputError
from headpose_ros.observations import MAX_HEADS, SECOND, HeadPose, HeadPoses
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.stored import Results

NOT_STORED = np.zeros(0)


def instants_of(rows: Sequence[PoseRow], results: Results) -> Iterator[HeadPoses]:
    """Also yields the first instants of an empty room, for which a table has no rows."""
    frame_ns, last_ns = max(round(results.frame_s * SECOND), SECOND // 1000), None
    for time_s, group in groupby(rows, key=lambda row: row.time_s):
        stamp_ns = round(time_s * SECOND)
        if last_ns is not None:
            until_ns = min(stamp_ns - frame_ns // 2, last_ns + STEADY_NS + 2 * frame_ns)
            yield from (HeadPoses(ns, ()) for ns in range(last_ns + frame_ns, until_ns, frame_ns))
        heads, last_ns = tuple(map(_head_of, group)), stamp_ns
        if len(heads) > MAX_HEADS:
            raise InputError(
                f"{results.path}: {len(heads)} heads at {time_s:g} s; the limit is {MAX_HEADS}"
            )
        yield HeadPoses(stamp_ns, heads)
    if last_ns is not None and last_ns + frame_ns < results.end_s * SECOND < math.inf:
        yield HeadPoses(last_ns + frame_ns, ())


def _head_of(row: PoseRow) -> HeadPose:
    cameras = (row.face_camera,) if row.face_camera else ()
    return HeadPose(
        int(row.person),
        row.position,
        NOT_STORED,
        row.yaw,
        row.yaw_std,
        row.tilt,
        NOT_STORED,
        cameras,
    )
