"""What a run learns about its cameras that it should have known earlier."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from headpose_ros.calibration.clocks import LEAST_OFFSET_S
from headpose_ros.calibration.corrections import placed_views, remarks_on
from headpose_ros.observations import SECOND, Correction, Corrections, HeadViews
from headpose_ros.recordings.bag import is_bag
from headpose_ros.recordings.recording import Recording
from headpose_ros.room.feeds import Feed
from headpose_ros.views.instants import JUMP_NS

DRIFTING_STEPS = 3


def from_the_start(found: Sequence[Corrections], recording: Recording) -> dict[str, Correction]:
    """Returns the faults that were there all along. Only a video has a frame rate to correct."""
    early = {c: one for change in found if not change.stamp_ns for c, one in change.cameras.items()}
    return {
        camera: correction
        for camera, correction in (_drifts(found) | early).items()
        if correction.clock_rate == 1 or not is_bag(recording.path)
    }


def is_settled(found: Sequence[Corrections]) -> bool:
    """A rate gets much surer with the time that it is measured over, so it is found repeatedly."""
    rates = [one for change in found for one in change.cameras.values() if one.clock_rate != 1]
    return not 0 < len(rates) < DRIFTING_STEPS


def on_the_way(found: Sequence[Corrections]) -> list[Corrections]:
    """Returns the faults that came later, each from when it did, as far as a room can mend them."""
    return [
        change
        for change in sorted(found, key=lambda change: change.stamp_ns)
        if change.stamp_ns and all(abs(one.offset_ns) < JUMP_NS for one in change.cameras.values())
    ]


def _drifts(found: Sequence[Corrections]) -> dict[str, Correction]:
    """A clock that has to be set again and again, and always one way, has a wrong rate."""
    steps: dict[str, list[tuple[float, float]]] = {}
    for change in found:
        for camera, correction in change.cameras.items():
            steps.setdefault(camera, []).append(
                (change.stamp_ns / SECOND, correction.time_offset_s)
            )
    drifts = {}
    for camera, (times_s, offsets_s) in ((c, np.transpose(own)) for c, own in steps.items()):
        steps_s = np.diff(offsets_s, prepend=0) * np.sign(offsets_s[0])
        if len(steps_s) >= DRIFTING_STEPS and (steps_s > LEAST_OFFSET_S / 2).all():
            drift = float(offsets_s @ times_s / (times_s @ times_s or 1))
            drifts[camera] = Correction(clock_rate=1 + drift)
    return drifts


def corrected_recording(recording: Recording, found: Mapping[str, Correction]) -> Recording:
    """Opens it again. No frame is lost, and the floor under a lone camera becomes z = 0."""
    room = recording.room
    # Videos count from 0, and what an offset moved before that would be left out.
    earliest_s = min([0, *(correction.time_offset_s for correction in found.values())])
    delay_s = max(0, -earliest_s - recording.origin_ns() / SECOND)
    feeds = []
    for name, feed in room.feeds.items():
        correction = found.get(name, Correction())
        offset_s = round(correction.time_offset_s + delay_s, 3)
        if (real := correction.viewpoint) and not math.isnan(correction.height_m):
            room = room.levelled(real.rotation, correction.height_m)
            lifted = replace(real, position=np.array([0, 0, correction.height_m]))
            correction = replace(correction, viewpoint=lifted)
        feeds.append(feed.corrected(replace(correction, time_offset_s=offset_s)))
    # Videos always start apart. A bump or a wrong rate is worth a warning.
    faulty = {c: one for c, one in found.items() if one.is_bumped or one.clock_rate != 1}
    notes = [*recording.notes, *remarks_on(Corrections(0, faulty))]
    return replace(recording, notes=notes).with_room(room.with_feeds(feeds))


def corrected_views(views: HeadViews, old: Feed, new: Feed) -> HeadViews:
    """Returns what a camera has seen as the `old` feed, as the `new` one would have seen it."""
    own_ns = views.stamp_ns - old.offset_ns
    own_ns += round(own_ns * (1 / old.clock_rate - 1))
    if new.placement is not old.placement:
        views = placed_views(views, Correction(viewpoint=new.camera.viewpoint))
    return replace(views, stamp_ns=new.room_stamp_ns(own_ns))
