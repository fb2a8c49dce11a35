"""How a running room recovers from clocks that are off, and from a bump."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.data import Data, Take
from benchmarks.report import found_false_error, publish
from benchmarks.stages import Outcome, estimate, extract, fuse
from headpose_ros.observations import SECOND, Frame, HeadViews
from headpose_ros.settings import Settings

LATE_NS, BUMP_NS, BUMP_DEG = 4 * SECOND // 10, 5 * SECOND, 10
SPANS_S = ((5, 12), (30, 60))


def measure(data: Data) -> None:
    outcomes: dict[str, list[list[Outcome]]] = {}
    for take in data.simulated(6):
        first, second, *_ = take.recording.room.feeds
        clean = estimate(extract(take, Settings()), Settings())
        bumped = estimate(extract(_bumped(take, first), Settings()), Settings())
        others = (views for views in clean if views.viewpoint.camera != first)
        faults = {
            "Nothing": clean,
            "Two cameras stamp 400 ms late": _stamped(clean, {first: LATE_NS, second: LATE_NS}),
            "One 400 ms late, one 400 ms early": _stamped(
                clean, {first: LATE_NS, second: -LATE_NS}
            ),
            f"One is bumped by {BUMP_DEG}° after 5 s": heapq.merge(
                bumped, others, key=lambda v: v.stamp_ns
            ),
        }
        for name, views in faults.items():
            poses = fuse(views, Settings())
            of_spans = [
                Outcome.of(
                    [p for p in poses if start <= p.stamp_ns / SECOND < end],
                    [row for row in take.reference if start <= row.time_s < end - 0.5],
                )
                for start, end in SPANS_S
            ]
            outcomes.setdefault(name, []).append(of_spans)
    rows = [
        [name, *(", ".join(found_false_error(span)) for span in zip(*of_takes, strict=True))]
        for name, of_takes in outcomes.items()
    ]
    publish("healing", ["Fault", *(f"From {a} to {b} s" for a, b in SPANS_S)], rows)


def _stamped(views: Iterable[HeadViews], errors_ns: dict[str, int]) -> Iterator[HeadViews]:
    """Keeps the order of arrival, as a driver with a wrong clock does."""
    return (replace(v, stamp_ns=v.stamp_ns + errors_ns.get(v.viewpoint.camera, 0)) for v in views)


def _bumped(take: Take, camera: str) -> Take:
    """Returns one camera's film as if it had been turned, with black where nothing was filmed."""
    lens = take.recording.room.cameras[camera].lens
    turn = Rotation.from_rotvec(BUMP_DEG * np.array([0.6, 0.8, 0]), degrees=True)
    pixels = np.dstack(np.meshgrid(*map(np.arange, lens.size)))
    lookup = lens.project(turn.apply(lens.rays(pixels))).reshape(pixels.shape).astype(np.float32)

    def frames() -> Iterator[Frame]:
        for frame in take.recording.with_room(take.recording.room.with_cameras([camera])).frames():
            turned = cv2.remap(frame.image, lookup, None, cv2.INTER_LINEAR)
            yield frame if frame.stamp_ns < BUMP_NS else replace(frame, image=turned)

    return Take(replace(take.recording, frames=frames), take.reference)
