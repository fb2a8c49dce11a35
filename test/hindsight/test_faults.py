"""Runs on videos whose cameras have faults that the run has to find, and mend from their start."""

import json
import re
import shutil
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import WALKERS, headpose, scored

from headpose_ros import Hindsight, InputError
from headpose_ros.hindsight.faults import from_the_start
from headpose_ros.observations import SECOND, Correction, Corrections
from headpose_ros.recordings.recording import open_recording
from headpose_ros.recordings.writers import write_videos
from headpose_ros.results.footage import footage_of
from headpose_ros.results.stored import read_results


def spoiled(folder, names, spoil):
    """Writes every third frame of the walkers, with those of the first camera changed."""
    whole = open_recording(WALKERS, cameras=names)
    frames = (f for n, f in enumerate(whole.frames()) if n // len(names) % 3 == 0)
    frames = (spoil(frame) if frame.camera == names[0] else frame for frame in frames)
    write_videos(folder, whole.room.calibrated_cameras, frames, crf=16)
    return folder


@pytest.mark.parametrize("excess", [0.25, 0.03])
def test_a_wrong_frame_rate_is_named_and_corrected(tmp_path, excess):
    def hurried(frame):
        return replace(frame, stamp_ns=round(frame.stamp_ns / (1 + excess)))

    folder = spoiled(tmp_path / "videos", ["southeast", "southwest"], hurried)
    said = headpose("run", folder, "--out", tmp_path).stderr
    assert 'camera "southeast": its stated frame rate is' in said
    score = scored(tmp_path, WALKERS)
    assert score.false < 0.03
    assert score.yaw_error_deg < 5
    footage, _ = footage_of(read_results(tmp_path))
    *_, last_ns = (frame.stamp_ns for frame in footage.frames() if frame.camera == "southeast")
    assert last_ns / SECOND == pytest.approx(14.8, abs=0.1)


def test_a_bump_is_corrected_from_when_it_happened_and_recorded(tmp_path):
    matrix = open_recording(WALKERS).room.cameras["northeast"].lens.matrix
    warp = matrix @ Rotation.from_euler("y", 8, degrees=True).as_matrix() @ np.linalg.inv(matrix)

    def bumped(frame):
        turned = cv2.warpPerspective(frame.image, warp, (640, 480))
        return replace(frame, image=turned) if frame.stamp_ns >= 6 * SECOND else frame

    folder = spoiled(tmp_path / "videos", ["northeast", "southeast", "southwest"], bumped)
    said = headpose("run", folder, "--out", tmp_path).stderr
    assert int(re.search(r'"northeast": it has turned by (\d+)°', said)[1]) == pytest.approx(
        8, abs=1
    )
    (entry,) = json.loads((tmp_path / "run.json").read_text())["corrections"]
    assert entry["stamp_ns"] / SECOND == pytest.approx(6, abs=0.5)
    assert scored(tmp_path, WALKERS).false < 0.03


def test_a_clock_that_is_set_again_and_again_has_a_wrong_rate():
    steps = [Corrections(t * SECOND, {"a": Correction(t / 1000)}) for t in (50, 100, 150)]
    assert from_the_start(steps[:2], open_recording(WALKERS)) == {}
    assert from_the_start(steps, open_recording(WALKERS))["a"].clock_rate == pytest.approx(1.001)


def test_the_api_reads_each_image_once_and_levels_a_lone_camera_from_the_start(tmp_path):
    recording = open_recording(shutil.copy(WALKERS / "southwest.mp4", tmp_path))
    hindsight, read = Hindsight(recording), []
    instants = list(hindsight.run(read.append(f.stamp_ns) or f for f in recording.frames()))
    assert [poses.stamp_ns for poses in instants] == read
    assert hindsight.recording.room.lift_m == pytest.approx(2.7, abs=0.5)
    assert all(1 < head.position[2] < 2.1 for head in instants[0].heads)
    assert not hindsight.health().notes


def test_what_was_read_before_an_error_is_given_first(clip):
    recording, instants = open_recording(clip), []

    def frames():
        yield from islice(recording.frames(), 120)
        raise InputError("the disk has gone")

    with pytest.raises(InputError, match="has gone"):
        instants.extend(Hindsight(recording).run(frames()))
    assert len(instants) >= 29
    assert len(instants[0].heads) == 4
