"""Heads found and false heads in real clutter, with one uncalibrated camera."""

import math
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2

from benchmarks.data import Data
from benchmarks.report import percent, publish
from benchmarks.videos import tally
from headpose_ros.cli.offline import run_recording
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recording import open_recording
from headpose_ros.results.folder import ResultFolder
from headpose_ros.results.stored import read_results
from headpose_ros.settings import Settings
from headpose_ros.training.marks import marks_in_photographs
from headpose_ros.training.scenes import coco

VIDEOS = ("visitors.mp4", "masked.mp4", "shop.mp4", "pets09_walkers.avi")
ONLY_WALKERS = "pets09_walkers.avi"
"""Its table leaves out those who stand, so false heads cannot be counted."""
CLOSE_UP, CLOSE_UP_CAMERA, CLOSE_UP_WIDTHS = "desk", 0, (640, 3840)


def measure(data: Data) -> None:
    marks = marks_in_photographs(coco(data.folder, "test"), Settings())
    shares = percent(marks.found / marks.heads), f"{marks.false / marks.images:.2f}"
    header = ["Photographs", "Heads", "Marked", "False marks an image"]
    publish("photographs", header, [[marks.images, marks.heads, *shares]])
    header = ["Video", "Heads", "Found", "False", "People", "Numbers", "Strayed"]
    publish("videos", header, [_video_row(data, video) for video in VIDEOS])
    counts = [close_up_rows(data, width) for width in CLOSE_UP_WIDTHS]
    row = [counts[0][0], *(rows for _, rows in counts)]
    publish("close_up", ["Frames", "Rows at 360p", "Rows at 4K"], [row])


def _video_row(data: Data, video: str) -> list[object]:
    recording = open_recording(data.folder / "videos" / video)
    with tempfile.TemporaryDirectory() as folder:
        _, out, _ = run_recording(recording, ResultFolder(Path(folder)))
        counts = tally(recording.path, read_results(out))
    (found, false), numbers = counts.shares(), counts.numbers
    if video == ONLY_WALKERS:
        false, numbers = math.nan, counts.matched_numbers
    figures = percent(found), percent(false), counts.people, numbers, counts.strayed
    return [f"`{video.partition('.')[0]}`", counts.heads, *figures]


def close_up_rows(data: Data, width: int) -> tuple[int, int]:
    """Returns the frames and the poses of one webcam's shot, scaled to this width."""
    videos = sorted((data.folder / "recordings" / CLOSE_UP).glob("*.mp4"))
    recording, size = open_recording(videos[CLOSE_UP_CAMERA]), (width, width * 9 // 16)
    room = recording.room.with_feeds(f.with_size(size) for f in recording.room.feeds.values())
    frames = (
        replace(frame, image=cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA))
        for frame in recording.frames()
    )
    run = list(Pipeline(room).run(frames))
    return len(run), sum(len(poses.heads) for poses in run)
