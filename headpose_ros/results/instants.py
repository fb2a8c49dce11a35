"""Turns stored rows back into the poses of each instant, as far as later stages need them."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from headpose_ros.attention.episodes import STEADY_NS
from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Camera
from headpose_ros.observations import MAX_HEADS, SECOND, HeadPose, HeadPoses
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.stored import Results
from headpose_ros.views.rays import ALONG_SHARE

NOT_STORED = np.zeros(0)


def instants_of(rows: Sequence[PoseRow], results: Results) -> Iterator[HeadPoses]:
    """Also yields the first instants of an empty room, for which a table has no rows."""
    frame_ns, last_ns = max(round(results.frame_s * SECOND), SECOND // 1000), None
    for time_s, group in groupby(rows, key=lambda row: row.time_s):
        stamp_ns = round(time_s * SECOND)
        if last_ns is not None:
            until_ns = min(stamp_ns - frame_ns // 2, last_ns + STEADY_NS + 2 * frame_ns)
            yield from (HeadPoses(ns, ()) for ns in range(last_ns + frame_ns, until_ns, frame_ns))
        heads, last_ns = tuple(_head_of(row, results.cameras) for row in group), stamp_ns
        if len(heads) > MAX_HEADS:
            raise InputError(
                f"{results.path}: {len(heads)} heads at {time_s:g} s; the limit is {MAX_HEADS}"
            )
        yield HeadPoses(stamp_ns, heads)
    if last_ns is not None and last_ns + frame_ns < results.end_s * SECOND < math.inf:
        yield HeadPoses(last_ns + frame_ns, ())


def _head_of(row: PoseRow, of_room: Sequence[Camera]) -> HeadPose:
    """A table has no covariance, but a lone camera's doubt about depth is known."""
    along = ALONG_SHARE * (row.position - of_room[0].position) if len(of_room) == 1 else np.zeros(3)
    cameras = (row.face_camera,) if row.face_camera else ()
    return HeadPose(
        int(row.person),
        row.position,
        along[:, None] * along,
        row.yaw,
        row.yaw_std,
        row.tilt,
        NOT_STORED,
        cameras,
        seen_yaw=row.yaw,
        seen_tilt=row.tilt,
    )
