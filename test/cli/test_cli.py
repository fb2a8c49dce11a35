import json
import resource
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from itertools import islice

import av
import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation
from support import FIRST_NS, HEADPOSE, PAPER_SETTINGS, WALKERS, environment, headpose, scored

from headpose_ros import __version__
from headpose_ros.geometry import angles
from headpose_ros.recordings.bag_writer import BagWriter
from headpose_ros.recordings.recording import open_recording
from headpose_ros.recordings.writers import write_bag, write_cameras
from headpose_ros.results.episodes import read_episodes
from headpose_ros.results.stored import read_results
from headpose_ros.results.tables import read_rows


@pytest.fixture(scope="module")
def result(clip, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    headpose("run", clip, "--out", out, "--video", *PAPER_SETTINGS)
    return out


def test_run_finds_people_and_where_they_face(clip, result):
    figures = json.loads(headpose("evaluate", result, clip, "--json").stdout)
    assert figures["found"] > 0.97
    assert figures["false"] < 0.01
    assert figures["yaw_error_deg"] < 13
    assert "Found" in headpose("evaluate", result / "poses.csv", clip / "reference.csv").stdout


def test_run_describes_itself_and_draws_every_instant(result):
    run = json.loads((result / "run.json").read_text())
    assert (run["frame_rate"], run["instants"], run["settings"]["estimator"]) == (15, 45, "mlp")
    assert run["health"]["trusted"]
    for camera in run["health"]["cameras"].values():
        assert (camera["images"], camera["met_share"]) == (45, pytest.approx(1, abs=0.08))
        assert camera["miss_m"] < 0.02
    with av.open(str(result / "poses.mp4")) as video:
        assert video.streams.video[0].frames == 45


def test_a_bag_of_the_same_frames_gives_the_same_poses(clip, result, tmp_path):
    recording = open_recording(clip)
    cameras = list(recording.room.cameras.values())
    write_bag(tmp_path / "bag", cameras, islice(recording.frames(), 40), compressed=False)
    headpose("run", tmp_path / "bag", "--out", tmp_path / "out", *PAPER_SETTINGS)
    lines = (tmp_path / "out" / "poses.csv").read_text().splitlines()
    assert len(lines) > 20
    assert lines == (result / "poses.csv").read_text().splitlines()[: len(lines)]


def test_given_heads_keep_their_ids_and_positions(clip, tmp_path):
    headpose("run", clip, "--out", tmp_path, "--heads", clip / "reference.csv")
    poses, truth = read_rows(tmp_path / "poses.csv"), read_rows(clip / "reference.csv")
    for pose, true in zip(poses, truth, strict=True):
        assert (pose.person, *pose.position) == pytest.approx(
            (true.person, *true.position), abs=2e-4
        )
    assert scored(tmp_path, clip).yaw_error_deg < 3


def test_per_camera_confusion_matrices_fit_their_recording(clip, result, tmp_path):
    headpose("train", "confusion", clip, "--out", tmp_path / "models", *PAPER_SETTINGS)
    headpose("run", clip, "--out", tmp_path, "--models", tmp_path / "models", *PAPER_SETTINGS)
    assert scored(tmp_path, clip).yaw_error_deg < scored(result, clip).yaw_error_deg


def missing(_, folder):
    return folder / "nowhere", "nowhere: no such file"


def uncalibrated(clip, folder):
    shutil.copytree(clip, folder / "copy")
    (folder / "copy" / "southwest.mp4").rename(folder / "copy" / "door.mp4")
    return folder / "copy", 'camera "door" has no calibration'


def without_images(_, folder):
    with Writer(folder / "bag", version=8) as bag:
        bag.add_connection(
            "/chatter", "std_msgs/msg/String", typestore=get_typestore(Stores.LATEST)
        )
    return folder / "bag", "no images; its topics are: /chatter"


def wrong_size(clip, folder):
    shutil.copytree(clip, folder / "copy")
    calibration = folder / "copy" / "calibration.toml"
    calibration.write_text(calibration.read_text().replace(" 480,", " 360,"))
    return folder / "copy", "640×480, but its calibration is for 640×360"


@pytest.mark.parametrize("fault", [missing, uncalibrated, without_images, wrong_size])
def test_bad_input_gives_one_line_and_keeps_earlier_results(fault, clip, result, tmp_path):
    recording, message = fault(clip, tmp_path)
    before = {path: path.read_bytes() for path in result.iterdir()}
    (line,) = headpose("run", recording, "--out", result, succeeds=False).stderr.splitlines()
    assert message in line
    assert {path: path.read_bytes() for path in result.iterdir()} == before


def test_running_offline_loads_neither_ros_nor_torch_nor_opengl():
    code = "import sys, headpose_ros.cli, headpose_ros.offline.running; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, env=environment())
    assert not {"rclpy", "torch", "moderngl"} & set(loaded.split())


def test_one_video_needs_no_calibration(clip, tmp_path):
    shutil.copy(clip / "southwest.mp4", tmp_path / "my video.mp4")
    result = headpose("run", tmp_path / "my video.mp4", "--out", tmp_path, "--fov-deg", 62)
    assert "assuming a field of view of 62°" in result.stderr
    camera = open_recording(clip).room.cameras["southwest"]
    truth = [row for row in read_rows(clip / "reference.csv") if row.time_s == 2]
    found = [row for row in read_rows(tmp_path / "poses.csv") if row.time_s == 2 and row.views]
    assert len(found) >= 3
    (assumed,) = read_results(tmp_path).cameras
    for row in found:
        ray, sight = camera.ray(assumed.project(row.position)), row.position - assumed.position
        true = min(truth, key=lambda t: np.linalg.norm(np.cross(ray, t.position - camera.position)))
        distance = np.linalg.norm(true.position - camera.position)
        assert np.linalg.norm(sight) == pytest.approx(distance, rel=0.3)
        pans = angles.pan_from_yaw(row.yaw, sight), angles.pan_from_yaw(true.yaw, ray)
        assert angles.distance(*pans) < np.radians(35)


def test_a_bag_cut_short_is_kept_as_partial_beside_earlier_results(clip, result, tmp_path):
    recording = open_recording(clip)
    write_bag(tmp_path / "bag", recording.room.calibrated_cameras, recording.frames())
    (file,) = (tmp_path / "bag").glob("*.mcap")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    out = shutil.copytree(result, tmp_path / "out")
    failed = headpose("run", tmp_path / "bag", "--out", out, succeeds=False)
    assert (failed.returncode, len(failed.stderr.splitlines())) == (3, 1)
    assert (out / "poses.csv").read_bytes() == (result / "poses.csv").read_bytes()
    assert "cut short" in json.loads((out / "partial" / "run.json").read_text())["partial"]
    assert 0.2 < scored(out / "partial", clip).found < 0.6


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_keeps_a_partial_result(tmp_path, name):
    # The run signals itself at its thirtieth instant, and again while it saves.
    program = f"""
import os, signal
from headpose_ros import cli
from headpose_ros.results import run as results
signal.signal(signal.{name}, signal.SIG_DFL)  # background jobs inherit a SIGINT that is ignored
def signalling(method):
    def call(run, *arguments):
        if run.instants == 30:
            os.kill(os.getpid(), signal.{name})
        return method(run, *arguments)
    return call
results.Run.note, results.Run.finish = map(signalling, (results.Run.note, results.Run.finish))
cli.main()
"""
    command = [sys.executable, "-c", program, "run", WALKERS, "--out", tmp_path]
    run = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert (run.returncode, "interrupted" in run.stderr) == (3, True)
    assert [path.name for path in tmp_path.iterdir()] == ["partial"]
    assert len(read_rows(tmp_path / "partial" / "poses.csv")) > 100
    assert json.loads((tmp_path / "partial" / "run.json").read_text())["instants"] == 30


def test_a_disk_that_fills_keeps_whole_rows(clip, tmp_path):
    def fill_at_5_kb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    command = [*HEADPOSE, "run", clip, "--out", tmp_path]
    assert subprocess.run(command, env=environment(), preexec_fn=fill_at_5_kb).returncode == 3
    assert (tmp_path / "partial" / "poses.csv").read_text().endswith("\n")
    assert len(read_rows(tmp_path / "partial" / "poses.csv")) > 50


def test_time_does_not_count_from_a_camera_whose_clock_is_wrong(clip, tmp_path):
    recording = open_recording(clip)
    first = next(recording.frames()).camera
    frames = (
        replace(f, stamp_ns=f.stamp_ns + (1000 + 3600 * (f.camera == first)) * 10**9)
        for f in islice(recording.frames(), 40)
    )
    write_bag(tmp_path / "bag", recording.room.calibrated_cameras, frames)
    assert f'"{first}": ' in headpose("run", tmp_path / "bag", "--out", tmp_path).stderr
    times = [row.time_s for row in read_rows(tmp_path / "poses.csv")]
    assert (min(times), max(times)) == (0, 0.6)


def test_a_frame_of_a_bags_tf_is_a_target_and_a_missing_one_is_named(clip, tmp_path):
    recording, bag = open_recording(clip, cameras=["southwest", "southeast"]), tmp_path / "bag"
    frames = (replace(frame, stamp_ns=frame.stamp_ns + FIRST_NS) for frame in recording.frames())
    with closing(BagWriter(bag)) as writer:
        write_cameras(writer, recording.room.calibrated_cameras, frames)
        for row in (row for row in read_rows(clip / "reference.csv") if row.person == "0"):
            stamp_ns = FIRST_NS + round(row.time_s * 1e9)
            ahead = row.position + 0.8 * angles.direction(row.yaw, row.tilt)
            pose = writer.build.pose(ahead, Rotation.identity())
            writer.write_transforms("/tf", stamp_ns, "room", {"drone": pose})
    targets = "targets: {drone: {frame: drone}, robot: {frame: nowhere}}"
    (bag / "room.yaml").write_text(f"cameras: [southwest, southeast]\n{targets}")
    remarks = headpose("run", bag, "--out", tmp_path).stderr
    assert 'target "robot" was left out' in remarks
    assert "drone" not in remarks
    episodes = read_episodes(tmp_path / "attention.csv")
    assert sum(np.ptp(episode.span_s) for episode in episodes if episode.target == "drone") > 2


def test_the_version_and_a_help_without_noise():
    assert headpose("--version").stdout == f"headpose {__version__}\n"
    said = " ".join(headpose("run", "--help").stdout.split())
    assert "[default: cnn]" in said
    assert "<bool>" not in said


def test_a_run_whose_cameras_contradict_each_other_is_kept_apart(clip, result, tmp_path):
    swapped, out = (
        shutil.copytree(clip, tmp_path / "copy"),
        shutil.copytree(result, tmp_path / "out"),
    )
    for a, b in ("northeast", "southwest"), ("southwest", "northeast"):
        shutil.copy(clip / f"{a}.mp4", swapped / f"{b}.mp4")
    failed = headpose("run", swapped, "--out", out, succeeds=False)
    assert failed.returncode == 4
    assert 'cameras "northeast", "southwest": their names are swapped' in failed.stderr
    assert (out / "poses.csv").read_bytes() == (result / "poses.csv").read_bytes()
    assert not json.loads((out / "untrusted" / "run.json").read_text())["health"]["trusted"]
    assert "names are swapped" in headpose("evaluate", out / "untrusted", clip).stderr
    headpose("report", out / "untrusted")
    assert "names are swapped" in (out / "untrusted" / "report.html").read_text()


def test_a_part_of_a_recording_keeps_its_times(clip, tmp_path):
    headpose("run", clip, "--start", 2.1, "--end", 2.7, "--video", "--out", tmp_path)
    times = [row.time_s for row in read_rows(tmp_path / "poses.csv")]
    assert (times[0], times[-1]) == (2.1333, 2.6667)
    result = scored(tmp_path, clip)
    assert (result.false, result.yaw_error_deg < 4) == (0, True)
