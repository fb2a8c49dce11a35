"""Times every way in on a recording of 6 s and on one of 60 s, to which nothing was tuned."""

import os
import tempfile
import time
from collections import deque
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2

from benchmarks.data import Data, Take
from benchmarks.markers import Markers
from benchmarks.processes import started, timed
from benchmarks.report import publish
from benchmarks.stages import extract
from headpose_ros import Pipeline, open_recording
from headpose_ros.nodes.startup.graph import STAY_ON_THIS_MACHINE
from headpose_ros.recordings.bag_writer import BagWriter
from headpose_ros.recordings.writers import write_cameras, write_videos
from headpose_ros.results.tables import TRUTH_COLUMNS, write_rows
from headpose_ros.room.room_file import ROOM_FILE, write_room
from headpose_ros.settings import Settings
from headpose_ros.simulation.film import FIRST_STAMP_NS
from headpose_ros.simulation.meeting import TARGETS

LENGTHS_S, CROPS_PER_S = (6, 60), 50
COMMANDS = {
    "`run`, videos": "run videos --out run",
    "`run`, a bag of JPEG": "run bag --out of_bag",
    "`check`": "check videos --out check",
    "`init`": "init bag --out init",
    "`attend`": "attend run --targets room.yaml --out attended",
    "`draw`": "draw run",
    "`export`": "export run --out export",
    "`evaluate`": "evaluate run reference.csv",
    "`report`": "report run --reference reference.csv",
    "`classify`, 50 crops a second": "classify crops",
}
OF_A_MINUTE = {
    "`calibrate people`": "calibrate people videos --anew --out people.toml",
    "`reference`": "reference bag of_bag",
}
"""They refuse a few seconds."""


def measure(data: Data) -> None:
    os.environ.update(STAY_ON_THIS_MACHINE)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    take = data.filmed(data.scripts(6)[2])
    short, long = (_times(take.first(seconds), seconds) for seconds in LENGTHS_S)
    rows = [[name, short.get(name, ""), long[name]] for name in long]
    publish("interfaces", ["", *(f"{seconds} s" for seconds in LENGTHS_S)], rows)


def _times(take: Take, seconds: int) -> dict[str, str]:
    commands = COMMANDS | (OF_A_MINUTE if seconds == max(LENGTHS_S) else {})
    with tempfile.TemporaryDirectory() as name:
        _write_inputs(folder := Path(name), take, seconds)
        usages = {name: timed(*line.split(), cwd=folder) for name, line in commands.items()}
        times = {name: f"{u.wall_s:.1f} s" for name, u in usages.items()}
        with started("up", folder / ROOM_FILE):
            replay = timed("replay", "videos", "--lockstep", "--out", "replayed", cwd=folder)
        times["`replay --lockstep` through `up`"] = f"{replay.wall_s:.1f} s"
        start_s, recording = time.monotonic(), open_recording(folder / "videos")
        deque(Pipeline(recording.room).run(recording.frames()), maxlen=0)
        return times | {"`Pipeline.run`, on one core": f"{time.monotonic() - start_s:.1f} s"}


def _write_inputs(folder: Path, take: Take, seconds: int) -> None:
    room, frames = take.recording.room, take.recording.frames
    write_videos(folder / "videos", room.calibrated_cameras, frames())
    write_rows(folder / "reference.csv", take.reference, TRUTH_COLUMNS)
    write_room(folder, replace(room, targets=TARGETS))
    with closing(BagWriter(folder / "bag")) as bag:
        stamped = (replace(f, stamp_ns=f.stamp_ns + FIRST_STAMP_NS) for f in frames())
        write_cameras(bag, room.calibrated_cameras, stamped)
        Markers(take.reference).write(bag, FIRST_STAMP_NS)
    (folder / "crops").mkdir()
    crops = (crop for crops in extract(take.first(seconds / 5), Settings()) for crop in crops.heads)
    for index, crop in enumerate(islice(crops, CROPS_PER_S * seconds)):
        cv2.imwrite(str(folder / "crops" / f"{index}.png"), crop.image)
