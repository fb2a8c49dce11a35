"""Heads found and false heads in real clutter, with one uncalibrated camera."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from benchmarks.data import Data
from benchmarks.report import percent, publish
from headpose_ros.arrays import Array
from headpose_ros.files.progress import progress
from headpose_ros.files.records import read_records
from headpose_ros.geometry.camera import Camera
from headpose_ros.observations import SECOND, Frame
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recording import Recording, open_recording
from headpose_ros.settings import Settings
from headpose_ros.training.marks import marks_in_photographs, matches
from headpose_ros.training.scenes import MarkedHead, coco

VIDEOS = ("visitors.mp4", "masked.mp4", "shop.mp4", "pets09_walkers.avi")
ONLY_WALKERS = "pets09_walkers.avi"
"""Its table leaves out those who stand, so false heads cannot be counted."""
CLOSE_UP, CLOSE_UP_CAMERA, CLOSE_UP_WIDTHS = "desk", 0, (640, 3840)


@dataclass(frozen=True)
class Tally:
    """The heads of a video's table, those found among them, and all that were reported."""

    heads: int
    found: int
    reported: int

    def shares(self) -> tuple[float, float]:
        return self.found / self.heads, 1 - self.found / max(1, self.reported)


def measure(data: Data) -> None:
    settings = Settings()
    marks = marks_in_photographs(coco(data.folder, "test"), settings)
    row = [
        marks.images,
        marks.heads,
        percent(marks.found / marks.heads),
        f"{marks.false / marks.images:.2f}",
    ]
    publish("photographs", ["Photographs", "Heads", "Marked", "False marks an image"], [row])
    rows = []
    for video in VIDEOS:
        found, false = (tally := in_video(data, video, settings)).shares()
        shares = map(percent, (found, math.nan if video == ONLY_WALKERS else false))
        rows.append([f"`{video.partition('.')[0]}`", tally.heads, *shares])
    publish("videos", ["Video", "Heads", "Found", "False"], rows)
    counts = [close_up_rows(data, width, settings) for width in CLOSE_UP_WIDTHS]
    publish(
        "close_up",
        ["Frames", "Rows at 360p", "Rows at 4K"],
        [[counts[0][0], *(c[1] for c in counts)]],
    )


def in_video(data: Data, video: str, settings: Settings) -> Tally:
    heads = found = reported = 0
    for _, truth, pixels in scored_instants(data, video, settings):
        heads, reported = heads + len(truth), reported + len(pixels)
        found += len(matches(truth, pixels))
    return Tally(heads, found, reported)


def scored_instants(
    data: Data, video: str, settings: Settings
) -> Iterator[tuple[float, list[MarkedHead], list[Array]]]:
    """Yields each instant of the video's table with its heads, and the pixels of the poses then."""
    path = data.folder / "videos" / video
    truth: dict[float, list[MarkedHead]] = defaultdict(list)
    for record in read_records(path.with_suffix(".csv"), ["time_s"]):
        heads = truth[record.number("time_s")]
        if record.cells.get("u_px"):
            centre = np.array([record.number("u_px"), record.number("v_px")])
            heads.append(MarkedHead(centre, record.number("height_px")))
    recording = open_recording(path)
    pixels = _posed_pixels(recording, progress(recording.frames(), video), settings)
    times_s = np.array(list(pixels))
    for time_s, heads in truth.items():
        yield time_s, heads, pixels[times_s[np.abs(times_s - time_s).argmin()]]


def close_up_rows(data: Data, width: int, settings: Settings) -> tuple[int, int]:
    """Returns the frames and the poses of one webcam's shot, scaled to this width."""
    videos = sorted((data.folder / "recordings" / CLOSE_UP).glob("*.mp4"))
    recording, size = open_recording(videos[CLOSE_UP_CAMERA]), (width, width * 9 // 16)
    room = recording.room.with_feeds(f.with_size(size) for f in recording.room.feeds.values())
    frames = (
        replace(frame, image=cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA))
        for frame in recording.frames()
    )
    pixels = _posed_pixels(replace(recording, room=room), frames, settings)
    return len(pixels), sum(map(len, pixels.values()))


def _posed_pixels(
    recording: Recording, frames: Iterable[Frame], settings: Settings
) -> dict[float, list[Array]]:
    (camera,) = recording.room.cameras.values()
    instants = Pipeline(replace(recording.room, settings=settings)).run(frames)
    return {
        poses.stamp_ns / SECOND: _projected(camera, [head.position for head in poses.heads])
        for poses in instants
    }


def _projected(camera: Camera, positions: Sequence[Array]) -> list[Array]:
    return [camera.project(position)[0] for position in positions]
