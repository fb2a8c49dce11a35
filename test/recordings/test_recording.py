import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support import FRAME_NS, corner_cameras

from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Camera
from headpose_ros.observations import Frame
from headpose_ros.recordings.bag_cameras import feeds_of_topics
from headpose_ros.recordings.pace import Pace
from headpose_ros.recordings.recording import open_recording
from headpose_ros.recordings.writers import write_bag, write_videos
from headpose_ros.room.calibration import write_calibration
from headpose_ros.room.room import Room

CAMERAS = corner_cameras()[:2]
FRAMES = [
    Frame(camera.name, n * FRAME_NS, np.full((480, 640, 3), (40 * n, 100, 200), np.uint8))
    for n in range(3)
    for camera in CAMERAS
]


def assert_same(recording):
    for camera in CAMERAS:
        read = recording.room.cameras[camera.name]
        assert read.project(np.ones(3)) == pytest.approx(camera.project(np.ones(3)))
    assert recording.length == len(FRAMES)
    for read, written in zip(recording.frames(), FRAMES, strict=True):
        assert read.camera == written.camera
        assert read.stamp_ns == pytest.approx(written.stamp_ns, abs=1000)
        assert cv2.absdiff(read.image, written.image).max() <= 4


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("compressed", [True, False])
def test_bags_carry_their_own_calibration(tmp_path, storage, compressed):
    write_bag(tmp_path / "bag", CAMERAS, FRAMES, storage, compressed)
    assert_same(open_recording(tmp_path / "bag"))
    (tmp_path / "bag" / "metadata.yaml").unlink()
    assert_same(open_recording(tmp_path / "bag"))


def test_a_room_file_finds_its_cameras_recorded_compressed(tmp_path):
    write_bag(tmp_path / "bag", CAMERAS, FRAMES)
    assert_same(open_recording(tmp_path / "bag", Room.of(CAMERAS)))
    with pytest.raises(InputError, match='no images of camera "door"'):
        open_recording(tmp_path / "bag", Room.of([replace(CAMERAS[0], name="door")]))


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_bag_cut_short_gives_what_is_left_and_then_says_so(tmp_path, storage):
    write_bag(tmp_path / "bag", CAMERAS, FRAMES, storage, compressed=False)
    (file,) = (tmp_path / "bag").glob("bag*")
    file.write_bytes(file.read_bytes()[:-1_500_000])
    frames = []
    with pytest.raises(InputError, match="cut short"):
        frames.extend(open_recording(tmp_path / "bag").frames())
    assert 2 <= len(frames) <= 4
    assert (frames[-1].image == FRAMES[len(frames) - 1].image).all()

    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(InputError, match="cut short"):
        open_recording(tmp_path / "bag")


def test_a_split_bag_and_a_ros_1_bag(tmp_path):
    for number, frames in enumerate([FRAMES[:2], FRAMES[2:]]):
        write_bag(tmp_path / f"bag_{9 + number}", CAMERAS, frames)
    (tmp_path / "split").mkdir()
    for file in tmp_path.glob("bag_*/*.mcap"):
        shutil.copy(file, tmp_path / "split")
    assert_same(open_recording(tmp_path / "split"))
    convert = [sys.executable, "-m", "rosbags.convert", "--dst", tmp_path / "old.bag", "--src"]
    subprocess.run([*convert, *tmp_path.glob("bag_*")], check=True)
    assert_same(open_recording(tmp_path / "old.bag"))


@pytest.mark.parametrize("mode", ["file", "message"])
def test_compressed_bags(tmp_path, mode):
    write_bag(tmp_path / "bag", CAMERAS, FRAMES, "sqlite3")
    convert = [sys.executable, "-m", "rosbags.convert", "--compress", "zstd", "--compress-mode"]
    subprocess.run([*convert, mode, "--src", "bag", "--dst", "small"], check=True, cwd=tmp_path)
    assert_same(open_recording(tmp_path / "small"))


def test_scaled_images_get_a_scaled_lens_and_other_shapes_are_refused(tmp_path):
    write_videos(tmp_path, CAMERAS, [replace(f, image=f.image[:240, :320]) for f in FRAMES])
    half = open_recording(tmp_path).room.cameras["a"]
    assert 2 * half.project(np.ones(3)) + 0.5 == pytest.approx(CAMERAS[0].project(np.ones(3)))
    write_videos(tmp_path, CAMERAS, [replace(f, image=f.image[:360]) for f in FRAMES])
    with pytest.raises(InputError, match=r"640×360.*640×480"):
        open_recording(tmp_path)


def test_offsets_and_arrival_times_correct_the_stamps(tmp_path):
    write_bag(tmp_path / "bag", CAMERAS, FRAMES)
    a, b = Room.of(CAMERAS).feeds.values()
    room = Room({"a": replace(a, time_offset_s=0.5), "b": replace(b, stamp="arrival")})
    stamps = [frame.stamp_ns for frame in open_recording(tmp_path / "bag", room).frames()]
    assert stamps[2:4] == [FRAME_NS + 500_000_000, FRAME_NS]


def test_videos(tmp_path):
    write_videos(tmp_path, CAMERAS, FRAMES)
    assert_same(open_recording(tmp_path))
    assert {frame.camera for frame in open_recording(tmp_path, cameras=["b"]).frames()} == {"b"}
    with pytest.raises(InputError, match='no camera "z"; it has: a, b'):
        open_recording(tmp_path, cameras=["z"])


def test_pictures_are_counted_not_spelled_and_need_a_rate(tmp_path):
    write_calibration(tmp_path / "calibration.toml", CAMERAS)
    for frame in FRAMES:
        (tmp_path / frame.camera).mkdir(exist_ok=True)
        number = 9 + frame.stamp_ns // FRAME_NS
        cv2.imwrite(str(tmp_path / frame.camera / f"{number}.PNG"), frame.image)
    assert_same(open_recording(tmp_path, fps=15))
    with pytest.raises(InputError, match="--fps"):
        open_recording(tmp_path)


def test_a_video_cut_short_says_so(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 15, (64, 48))
    for image in np.random.default_rng(0).integers(0, 255, (60, 48, 64, 3), np.uint8):
        writer.write(image)
    writer.release()
    assert len(list(open_recording(tmp_path / "a.avi").frames())) == 60
    (tmp_path / "a.avi").write_bytes((tmp_path / "a.avi").read_bytes()[:70_000])
    with pytest.raises(InputError, match="cut short"):
        list(open_recording(tmp_path / "a.avi").frames())


def test_a_corrupt_picture_is_skipped_and_counted(tmp_path):
    (tmp_path / "door").mkdir()
    (tmp_path / "door" / "0.png").touch()
    cv2.imwrite(str(tmp_path / "door" / "1.png"), FRAMES[0].image)
    recording = open_recording(tmp_path, fps=1)
    assert [frame.stamp_ns for frame in recording.frames()] == [1_000_000_000]
    assert recording.remarks() == ['camera "door": skipped 1 frames that are corrupt']


def test_a_lone_camera_placed_in_its_own_housing_counts_as_unplaced(tmp_path):
    camera = Camera.looking_at("a", np.array([0, 0.015, -0.001]), np.eye(3)[0], (640, 480), 400)
    write_bag(tmp_path / "bag", [camera], FRAMES[::2])
    found = open_recording(tmp_path / "bag").room.cameras["a"]
    assert (found.viewpoint.knows_floor, found.lens.matrix[0, 0]) == (False, 400)


def test_topics_name_their_cameras():
    topics = ["/a/image_rect_color", "/a/image_raw/compressed", "/rig/left", "/rig/image_1"]
    feeds = feeds_of_topics([*topics, "/a/depth/image_raw"])
    assert {name: feed.topic for name, feed in feeds.items()} == dict(
        zip(["a", "rig_left", "rig_image_1"], topics[1:], strict=True)
    )


def test_a_wrong_clock_does_not_hold_up_a_replay():
    pace, hour = Pace(rate=2), 3600 * 10**9
    stamps = [("a", 0), ("b", hour), ("a", 10**9), ("b", hour + 10**9), ("a", 5 * hour)]
    waits = [pace.wait_s(Frame(camera, stamp_ns, None)) for camera, stamp_ns in stamps]
    assert waits == pytest.approx([0, 0, 0.5, 0.5, 0.5], abs=0.2)
