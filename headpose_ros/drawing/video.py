"""The annotated video: all views with their arrows, beside a floor plan."""

import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median_low

import cv2
import numpy as np

from headpose_ros.arrays import Image
from headpose_ros.drawing.covers import Covers
from headpose_ros.drawing.heads import FloorPlan, draw_heads, draw_looks, draw_targets, write_label
from headpose_ros.files.progress import progress
from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.recording import Recording
from headpose_ros.recordings.sound import Sound
from headpose_ros.recordings.video import VideoWriter
from headpose_ros.results.conversation import GESTURES
from headpose_ros.results.frame_rates import usual_interval
from headpose_ros.results.labels import Labels, without_struck
from headpose_ros.results.rows import column
from headpose_ros.results.stored import Results
from headpose_ros.results.trajectories import Trajectories

VIEWS_WIDTH, PLAN_WIDTH = 1024, 512


def write_annotated_video(
    path: Path,
    recording: Recording,
    results: Results,
    first_ns: int,
    labels: Labels,
    covers: Covers | None = None,
    sound: Sound | None = None,
) -> None:
    """Writes the cameras' images with the poses drawn in.

    `first_ns` is the stamp from which the rows' times count.
    """
    with closing(VideoWriter(path, sound=sound)) as writer:
        for stamp_ns, image in _annotated_frames(recording, results, first_ns, labels, covers):
            writer.write(image, stamp_ns)


def _annotated_frames(
    recording: Recording, results: Results, first_ns: int, labels: Labels, covers: Covers | None
) -> Iterator[tuple[int, Image]]:
    rows, cameras = without_struck(results.rows, labels), list(recording.room.cameras.values())
    columns = math.ceil(math.sqrt(len(cameras)))
    width = VIEWS_WIDTH // columns
    height = round(width * min(1, max(c.size[1] / c.size[0] for c in cameras)) / 2) * 2
    size = (math.ceil(len(cameras) / columns) * height, VIEWS_WIDTH + PLAN_WIDTH)
    canvas = np.zeros((*size, 3), np.uint8)
    places = column(rows, "position")
    plan = FloorPlan(cameras, places, (PLAN_WIDTH, len(canvas)), results.targets)
    episodes = [*results.episodes, *results.groups, *results.gestures]
    spans = np.array([episode.span_s for episode in episodes]).reshape(-1, 2)
    poses = Trajectories(rows, max_gap_s=0, hold_s=max(usual_interval(rows) / 2, 1e-3))

    for frames in _rounds(recording):
        stamp_ns = median_low(frame.stamp_ns for frame in frames)
        time_s = (stamp_ns - first_ns) / SECOND
        is_on = (spans[:, 0] <= time_s) & (time_s <= spans[:, 1])
        running = [episodes[index] for index in np.flatnonzero(is_on)]
        now, groups = ([e for e in running if e.kind == kind] for kind in ("attention", "group"))
        present = poses.at(time_s)
        names = {row.person: labels.of(row.person, time_s) for row in present}
        for gesture in (episode for episode in running if episode.kind in GESTURES):
            who = str(gesture.people[0])
            names[who] = f"{names.get(who) or who} {gesture.kind}s"
        for frame in frames:
            own_s, stated = (
                (frame.stamp_ns - first_ns) / SECOND,
                recording.room.cameras[frame.camera],
            )
            camera, heads = results.moves.at(stated, own_s), poses.at(own_s)
            scale = min(width / camera.size[0], height / camera.size[1])
            view = cv2.resize(frame.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            view = covers.covered(frame, view) if covers else view
            draw_targets(view, camera, results.targets, {look.target for look in now})
            draw_looks(view, camera, heads, now)
            draw_heads(view, camera, heads, names)
            write_label(view, camera.name, np.array([6, 16]))
            top, left = np.multiply(divmod(cameras.index(stated), columns), (height, width))
            canvas[top : top + view.shape[0], left : left + view.shape[1]] = view
        canvas[:, VIEWS_WIDTH:] = plan.draw(present, now, names, groups)
        write_label(canvas, f"{time_s:.1f} s", np.array([VIEWS_WIDTH + PLAN_WIDTH / 2 - 16, 16]))
        yield stamp_ns, canvas


def _rounds(recording: Recording) -> Iterator[list[Frame]]:
    """Groups the frames into pictures, of which one is due whenever a camera comes round again."""
    frames: dict[str, Frame] = {}
    for frame in progress(recording.frames(), "Drawing", recording.length):
        if frame.camera in frames:
            yield list(frames.values())
            frames = {}
        frames[frame.camera] = frame
    if frames:
        yield list(frames.values())
