"""Scores all real data. Run it before and after a change to a model or a stage."""

import math
from dataclasses import astuple, replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks import people, single_crops
from benchmarks.accuracy import HEADER, row_of
from benchmarks.data import Data, Take
from benchmarks.report import degrees, percent, publish
from benchmarks.stages import Outcome, estimate, extract, in_hindsight, mean_of
from benchmarks.videos import Tally, run, tally
from benchmarks.whenet import Whenet
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recording import open_recording
from headpose_ros.settings import Preset, Settings
from headpose_ros.training.marks import people_in_photographs
from headpose_ros.training.scenes import coco

CONVERSATIONS = ("ava", "booth", "flipchart", "library", "listener", "roundtable", "venue")
VIDEOS = ("visitors.mp4", "masked.mp4", "shop.mp4", "pets09_walkers.avi")
ONLY_WALKERS = "pets09_walkers"
"""Its table leaves out those who stand, so false heads cannot be counted."""
CLOSE_UP, CLOSE_UP_CAMERA, CLOSE_UP_WIDTHS = "desk", 0, (640, 3840)


def measure(data: Data) -> None:
    header = ["Video", "Heads", "Found", "False", "People", "Numbers", "Strayed"]
    clips = {name: _tally(data.folder / "conversations" / f"{name}.mp4") for name in CONVERSATIONS}
    total = Tally(*np.sum(list(map(astuple, clips.values())), axis=0).tolist())
    rows = [_video_row(name, counts) for name, counts in clips.items()]
    publish("conversations", header, [*rows, ["All", *_video_row("", total)[1:]]])
    videos = [data.folder / "videos" / name for name in VIDEOS]
    publish("videos", header, [_video_row(video.stem, _tally(video)) for video in videos])
    _photographs(data)
    _recordings(data)
    counts = [close_up_rows(data, width) for width in CLOSE_UP_WIDTHS]
    row = [counts[0][0], *(rows for _, rows in counts)]
    publish("close_up", ["Frames", "Rows at 360p", "Rows at 4K"], [row])
    people.measure(data)
    single_crops.measure(data)


def _tally(video: Path) -> Tally:
    return tally(video, run(open_recording(video)))


def _video_row(name: str, counts: Tally) -> list[object]:
    (found, false), numbers = counts.shares(), counts.numbers
    if name == ONLY_WALKERS:
        false, numbers = math.nan, counts.matched_numbers
    figures = percent(found), percent(false), counts.people, numbers, counts.strayed
    return [f"`{name}`", counts.heads, *figures]


def _photographs(data: Data) -> None:
    counts = people_in_photographs(coco(data.folder, "test"), Settings())
    shares = percent(counts.found / counts.heads), f"{counts.false / counts.images:.2f}"
    header = ["Photographs", "Heads", "Found", "False people a photograph"]
    publish("photographs", header, [[counts.images, counts.heads, *shares]])


def _recordings(data: Data) -> None:
    studio, whenet = data.real("studio_turn"), Whenet(data)
    takes = {
        "`studio_turn`": studio,
        "`studio_turn` at 170×170": studio.scaled((170, 170)),
        **{f"`{name}`": data.real(name) for name in ("lab_four_people", "desk", "dim_lab")},
    }
    rows = []
    for name, take in takes.items():
        default, classic = (_outcome(take, Settings(preset=p)) for p in (None, Preset.CLASSIC))
        of_classic = degrees(mean_of([classic], "yaw_error_deg"))
        rows.append([*row_of(name, [take], [default], whenet), of_classic])
    nobody = _outcome(data.real("lab_empty"), Settings()).score.output_heads
    rows.append(["`lab_empty`", "", f"{nobody} heads", "", "", "", "", ""])
    publish("recordings", [*HEADER, "`classic`"], rows)


def _outcome(take: Take, settings: Settings) -> Outcome:
    views = estimate(extract(take, settings), settings)
    return Outcome.of(in_hindsight(views, settings), take.reference)


def close_up_rows(data: Data, width: int) -> tuple[int, int]:
    """Returns the frames and the poses of one webcam's shot, scaled to this width."""
    videos = sorted((data.folder / "recordings" / CLOSE_UP).glob("*.mp4"))
    recording, size = open_recording(videos[CLOSE_UP_CAMERA]), (width, width * 9 // 16)
    room = recording.room.with_feeds(f.with_size(size) for f in recording.room.feeds.values())
    frames = (
        replace(frame, image=cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA))
        for frame in recording.frames()
    )
    instants = list(Pipeline(room).run(frames))
    return len(instants), sum(len(poses.heads) for poses in instants)
