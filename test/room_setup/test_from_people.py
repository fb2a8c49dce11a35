"""Calibration from people: on drawn paths in many rooms, and through the command on videos."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
from support import DEMO, WALKERS, headpose, noisy_views, walkers

from headpose_ros.calibration.buffer import Seen
from headpose_ros.calibration.comparison import difference
from headpose_ros.calibration.mount import Mount
from headpose_ros.calibration.survey.lenses import camera_of
from headpose_ros.calibration.survey.measures import Yardstick
from headpose_ros.calibration.survey.placing import Placer
from headpose_ros.calibration.survey.solving import calibrate
from headpose_ros.calibration.survey.unknowns import Unknowns
from headpose_ros.calibration.survey.watched import Watched
from headpose_ros.errors import InputError
from headpose_ros.evaluation.matching import compare
from headpose_ros.evaluation.metrics import score
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.lens import Lens
from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.recording import open_recording
from headpose_ros.recordings.writers import write_videos
from headpose_ros.results.stored import read_results
from headpose_ros.results.tables import read_rows
from headpose_ros.room.calibration import read_calibration
from headpose_ros.room.feeds import AT_THE_ORIGIN, Feed
from headpose_ros.room_setup.from_people import summary
from headpose_ros.room_setup.pose_fit import update_calibration

SIZE, FPS = (640, 480), 8


def drawn(rng, camera, feed, start_s, people, seconds):
    """Returns what a camera has watched that is told its heads, and sees a blank wall."""
    lens = feed.lens or feed.uncalibrated().with_size(SIZE).lens
    assumed = Camera(camera.name, lens, feed.placement or AT_THE_ORIGIN)
    images = [
        Seen.of(noisy_views(rng, camera, assumed, n * SECOND // FPS, people(start_s + n / FPS)))
        for n in range(seconds * FPS)
    ]
    return Watched(feed, assumed, images, {0: np.full((48, 64, 3), 128, np.uint8)})


def room(seed, count, people=walkers, known=lambda _, feed: feed, seconds=40):
    """Returns cameras around a room, when each started, and what each saw."""
    rng, cameras = np.random.default_rng(seed), {}
    for number, turn in enumerate(rng.uniform(0, 1) + np.arange(count) * 6 / max(count, 3)):
        place = np.array([4 * np.cos(turn), 4.5 * np.sin(turn), rng.uniform(2.2, 2.9)])
        target, focal_px = rng.normal([0, 0, 1.2], 0.2), rng.uniform(300, 620)
        cameras[f"c{number}"] = Camera.looking_at(
            f"c{number}", place, target, SIZE, focal_px, -0.03
        )
    starts_s = {name: rng.uniform(0, 12) for name in cameras}
    watchers = {
        name: drawn(rng, c, known(c, Feed(name, name)), starts_s[name], people, seconds)
        for name, c in cameras.items()
    }
    return cameras, starts_s, watchers


def assert_alike(found, truth, degrees=1.0, metres=0.1):
    change = difference([found[name] for name in truth], list(truth.values()), without_scale=True)
    assert np.degrees(change.turns).max() < degrees
    assert change.gaps_m.max() < metres
    assert abs(change.shift[2]) < 0.15
    return change


@pytest.mark.parametrize(("seed", "count"), [(0, 3), (1, 5)])
def test_lenses_poses_and_clocks_are_found(seed, count):
    cameras, starts_s, watchers = room(seed, count)
    apart_m = float(np.linalg.norm(cameras["c0"].position - cameras["c1"].position))
    found = calibrate(watchers, 35, Yardstick.of(None, f"C0, c1, {apart_m}", cameras))
    assert_alike(found.cameras, cameras)
    ends = [found.cameras[name].position for name in ("c0", "c1")]
    assert np.linalg.norm(ends[0] - ends[1]) == pytest.approx(apart_m)
    assert np.ptp([found.clocks_s[name] - starts_s[name] for name in cameras]) < 0.02
    for name, camera in cameras.items():
        assert found.cameras[name].lens.matrix == pytest.approx(camera.lens.matrix, rel=0.04)


def test_what_is_known_is_kept_and_gives_the_frame():
    def known(camera, feed):
        return Feed.of(camera) if camera.name != "c2" else replace(feed, lens=camera.lens)

    cameras, _, watchers = room(2, 3, known=known)
    found = calibrate(watchers, 35)
    assert all(found.cameras[name].lens is camera.lens for name, camera in cameras.items())
    assert found.cameras["c0"].position == pytest.approx(cameras["c0"].position, abs=1e-9)
    assert found.cameras["c2"].position == pytest.approx(cameras["c2"].position, abs=0.06)


def test_turning_on_the_spot_is_refused():
    _, _, watchers = room(3, 3, lambda t: [([0, 0, 1.6], 3 * np.sin(t * t / 20))], seconds=25)
    with pytest.raises(InputError, match="turning on the spot"):
        summary.require_cameras(calibrate(watchers, 35), "refused")


def test_laps_without_a_glance_are_refused_as_ambiguous():
    def laps(time_s):
        turn = 0.6 * time_s
        return [([1.6 * np.cos(turn), 1.6 * np.sin(turn), 1.6], turn + np.pi / 2)]

    found = calibrate(room(6, 3, laps, seconds=30)[2], 35)
    assert not found.cameras
    with pytest.raises(InputError, match=r"ambiguous.*--cameras c0"):
        summary.require_cameras(found, "refused")


def test_laps_with_glances_are_placed():
    def laps(time_s):
        turn, glance = 0.6 * time_s, walkers(3 * time_s)[0][1] / 4
        return [([1.6 * np.cos(turn), 1.6 * np.sin(turn), 1.6], turn + np.pi / 2 + glance)]

    cameras, starts_s, watched = room(6, 3, laps, seconds=30)
    found = calibrate(watched, 35)
    assert len(found.cameras) >= 2  # bare walls say nothing of the lenses, which leaves one loose
    assert np.ptp([clock_s - starts_s[name] for name, clock_s in found.clocks_s.items()]) < 0.05
    assert_alike(found.cameras, {name: cameras[name] for name in found.cameras}, 3, 0.3)


def test_a_camera_that_has_stuck_at_a_wrong_lag_on_laps_is_timed_again(monkeypatch):
    def laps(time_s):
        turn, glance = 0.4 * time_s, walkers(3 * time_s)[0][1] / 4
        return [([1.6 * np.cos(turn), 1.6 * np.sin(turn), 1.6], turn + np.pi / 2 + glance)]

    _, _, watched = room(6, 3, laps, seconds=30)
    placer = Placer({name: Unknowns.of(own, 0) for name, own in watched.items()}, 35)
    right = placer.rig()
    *_, last = right
    stuck = right | {last: replace(right[last], clock_s=right[last].clock_s - 0.6)}
    monkeypatch.setattr(placer, "_first_pair", lambda: stuck)
    clocks_s = np.array(
        [mount.clock_s - right[name].clock_s for name, mount in placer.rig().items()]
    )
    assert np.ptp(clocks_s) < 0.1


def test_a_camera_that_shares_no_view_is_left_out():
    cameras, _, watchers = room(4, 3, seconds=30)
    elsewhere = room(5, 4, lambda time_s: walkers(time_s + 500), seconds=30)[2]["c3"]
    found = calibrate(watchers | {"c3": elsewhere}, 35)
    assert list(found.missing) == ["c3"]
    assert "shares no view" in found.missing["c3"]
    assert_alike(found.cameras, cameras)


@pytest.mark.parametrize(("zoom", "bend"), [(0.3, 0.02), (0, -0.12), (-0.5, -0.35)])
def test_the_written_lens_has_the_fitted_rays(zoom, bend):
    assumed = Camera("a", Lens.ideal(SIZE, 457), AT_THE_ORIGIN)
    mount = replace(Mount.of(assumed.viewpoint), zoom=zoom, bend=bend)
    pixels = np.random.default_rng(0).uniform(0, SIZE, (50, 2))
    rays, _ = mount.through_lens(assumed.lens.rays(pixels))
    assert camera_of(mount, assumed).lens.project(rays) == pytest.approx(pixels, abs=1)


@pytest.mark.parametrize("text", ["a,b", "a,a,3", "a,b,0", "a,b,nan", "a,z,3"])
def test_a_bad_distance_is_refused(text):
    with pytest.raises(InputError, match=r"--distance|no camera"):
        Yardstick.of(None, text, {"a": 0, "b": 0})


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """Three videos of the walkers at half their rate. One starts two seconds late."""
    folder = tmp_path_factory.mktemp("bare")
    whole = open_recording(WALKERS, cameras=["southwest", "northeast", "southeast"])
    frames = (
        frame
        for index, frame in enumerate(islice(whole.frames(), 3 * 180))
        if index // 3 % 2 == 0 and (frame.camera != "southeast" or frame.stamp_ns >= 2 * SECOND)
    )
    write_videos(folder, list(whole.room.cameras.values()), frames, crf=16)
    (folder / "calibration.toml").unlink()
    return folder


def test_the_seated_meeting_of_the_demo_needs_no_calibration(tmp_path):
    for video in DEMO.glob("*.mp4"):
        shutil.copy(video, tmp_path)
    headpose("calibrate", "people", tmp_path, "--out", tmp_path / "found")
    found, truth = (read_calibration(f / "calibration.toml") for f in (tmp_path / "found", DEMO))
    assert assert_alike(found, truth, 2, 0.2).scale == pytest.approx(1, abs=0.08)


def test_of_a_video_and_its_smaller_copy_one_is_used(bare, tmp_path):
    (folder := tmp_path / "twins").mkdir()
    shutil.copy(bare / "northeast.mp4", folder)
    copy = replace(true_cameras()["northeast"], name="copy", lens=Lens.ideal((480, 360), 400))
    frames = open_recording(bare / "northeast.mp4").frames()
    write_videos(
        folder, [copy], (Frame("copy", f.stamp_ns, cv2.resize(f.image, copy.size)) for f in frames)
    )
    (folder / "calibration.toml").unlink()
    said = headpose("run", folder, "--out", tmp_path / "out").stderr
    assert 'left out "copy": it stands in one place with "northeast"' in said
    assert [camera.name for camera in read_results(tmp_path / "out").cameras] == ["northeast"]


def true_cameras():
    return {
        n: c for n, c in read_calibration(WALKERS / "calibration.toml").items() if n != "northwest"
    }


def test_run_calibrates_first_and_leaves_the_calibration(bare, tmp_path):
    said = headpose("run", bare, "--out", tmp_path).stdout
    assert "calibrated from the people" in said
    change = assert_alike(read_calibration(tmp_path / "calibration.toml"), true_cameras(), 1.5, 0.2)
    assert change.scale == pytest.approx(1, abs=0.08)
    tables = json.loads((tmp_path / "run.json").read_text())["calibration"]
    offsets_s = {table["name"]: table.get("time_offset_s", 0) for table in tables}
    assert offsets_s == pytest.approx({"southwest": 0, "northeast": 0, "southeast": 2}, abs=0.03)
    heads = Counter(row.time_s for row in read_rows(tmp_path / "poses.csv") if row.time_s > 2)
    assert np.mean(np.array(list(heads.values())) == 4) > 0.9
    assert sorted(path.suffix for path in bare.iterdir()) == [".mp4"] * 3


def test_with_a_calibration_run_corrects_a_late_start(bare, truth, tmp_path):
    room = tmp_path / "room.yaml"
    room.write_text(f"calibration: {WALKERS / 'calibration.toml'}\ncameras: {list(true_cameras())}")
    said = headpose("run", bare, "--room", room, "--out", tmp_path / "out").stdout
    assert 'camera "southeast": its clock is' in said
    assert "The cameras agree" in said
    rows = [row for row in read_rows(tmp_path / "out" / "poses.csv") if row.time_s > 2]
    later = score(compare(rows, [row for row in truth if 2 < row.time_s < 11.8], 7.5))
    assert later.found > 0.95
    assert later.false < 0.03


def test_anew_mends_a_bump_and_keeps_the_frame(bare, tmp_path):
    truth = true_cameras()
    bumped = truth["northeast"]
    (tmp_path / "calibration.toml").write_text((WALKERS / "calibration.toml").read_text())
    (room := tmp_path / "room.yaml").write_text(f"cameras: {list(truth)}")
    turned = Camera.looking_at(bumped.name, bumped.position, np.array([1.0, 0, 0.5]), SIZE, 1)
    update_calibration(tmp_path / "calibration.toml", [replace(turned, lens=bumped.lens)])
    said = headpose("calibrate", "people", bare, "--room", room, "--anew").stdout
    assert "floor_grids/northeast_floor.jpg" in said
    found = read_calibration(tmp_path / "calibration.toml")
    assert found["northeast"].rotation == pytest.approx(bumped.rotation, abs=0.02)
    assert found["northeast"].position == pytest.approx(bumped.position, abs=0.1)
    assert "northwest" in found


def test_one_video_is_levelled_and_its_targets_go_with_it(bare, tmp_path):
    (room := tmp_path / "room.yaml").write_text(
        "cameras: [cam]\ntargets: {lens: {camera: Cam}, below: {point: [1, 0, -1]}}"
    )
    headpose("run", bare / "southwest.mp4", "--room", room, "--out", tmp_path)
    results = read_results(tmp_path)
    height_m = results.cameras[0].position[2]
    assert height_m == pytest.approx(2.7, abs=0.25)
    (camera,) = results.cameras
    optical = [
        camera.rotation @ (target.corners[0] - camera.position) for target in results.targets
    ]
    assert np.array(optical) == pytest.approx(np.array([[0, 0, 0], [0, 1, 1]]), abs=1e-6)
    assert np.percentile([row.position[2] for row in results.rows], 75) == pytest.approx(
        1.6, abs=0.1
    )
