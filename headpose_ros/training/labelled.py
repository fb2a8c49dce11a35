"""Crops with known pan, cut from a recording that has a reference."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from headpose_ros.evaluation.matching import GAP_INTERVALS, MATCH_RADIUS_M
from headpose_ros.extraction.extractor import HeadExtractor, unfrozen_crops
from headpose_ros.files.progress import progress
from headpose_ros.geometry import angles
from headpose_ros.observations import SECOND, Frame, HeadCrop, HeadCrops
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.frame_rates import usual_interval
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.trajectories import Trajectories

LEAD_NS = SECOND
"""For heads to be found before the reference begins."""


@dataclass(frozen=True)
class LabelledCrops:
    """The crops of one image, with the reference's row for each."""

    crops: HeadCrops
    truths: list[PoseRow | None]
    """Per crop. None where it shows nobody of the reference, or the reference has no yaw."""

    def pans(self) -> list[float | None]:
        return [
            angles.pan_from_yaw(truth.yaw, crop.sighting.ray) if truth else None
            for crop, truth in zip(self.crops.heads, self.truths, strict=True)
        ]


def labelled_crops(recording: Recording, reference: Sequence[PoseRow]) -> Iterator[LabelledCrops]:
    """Yields what the finder finds, so hidden heads are left out and its errors are kept in."""
    room = recording.room
    extractors = {name: HeadExtractor(feed, room.settings) for name, feed in room.feeds.items()}
    truth = Trajectories(reference, GAP_INTERVALS * usual_interval(reference), hold_s=1e-3)
    first_ns, frames = frames_beside(recording, reference)
    for crops in unfrozen_crops(extractors, progress(frames, "Cutting crops")):
        rows = truth.at((crops.stamp_ns - first_ns) / SECOND)
        yield LabelledCrops(crops, [_shown(crop, crops, rows) for crop in crops.heads])


def frames_beside(
    recording: Recording, reference: Sequence[PoseRow]
) -> tuple[int, Iterator[Frame]]:
    """Returns the stamp from which a reference counts, and the frames that it covers."""
    first_ns = recording.first_stamp_ns()
    if first_ns is None or not reference:
        return 0, iter(())
    start_ns, end_ns = (first_ns + reference[index].time_s * SECOND for index in (0, -1))
    # Beyond the end, for cameras whose frames are recorded later than the others'.
    frames = takewhile(lambda frame: frame.stamp_ns < end_ns + LEAD_NS, recording.frames())
    return first_ns, (
        f for f in frames if start_ns - LEAD_NS <= f.stamp_ns <= end_ns + SECOND / 1e3
    )


def _shown(crop: HeadCrop, crops: HeadCrops, rows: list[PoseRow]) -> PoseRow | None:
    """Returns the nearest head on the crop's ray."""
    on_ray = []
    for row in rows:
        offset = row.position - crops.viewpoint.position
        depth = offset @ crop.sighting.ray
        if depth > 0 and np.linalg.norm(offset - depth * crop.sighting.ray) < MATCH_RADIUS_M / 2:
            on_ray.append((depth, row))
    _, nearest = min(on_ray, key=lambda pair: pair[0], default=(0, None))
    return None if nearest is None or math.isnan(nearest.yaw) else nearest
