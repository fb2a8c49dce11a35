"""Bags as drivers and recorders write them."""

from contextlib import closing, contextmanager
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import FIRST_NS, corner_cameras

from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Placement
from headpose_ros.geometry.lens import Lens
from headpose_ros.observations import SECOND
from headpose_ros.recordings import bag as bag_module
from headpose_ros.recordings import bag_frames
from headpose_ros.recordings.bag_writer import BagWriter
from headpose_ros.recordings.recording import open_recording, open_unchecked
from headpose_ros.room.camera_info import info_fields, write_lens
from headpose_ros.room.feeds import Feed
from headpose_ros.room.room import Room

LENS = replace(Lens.ideal((128, 96), 100), distortions=np.array([-0.1, 0, 0, 0, 0]))
A, B, C = CAMERAS = [replace(camera, lens=LENS) for camera in corner_cameras()[:3]]
POINT, HOUR_S = np.array([0.4, -0.3, 1.5]), 3600


@contextmanager
def new_bag(folder):
    with closing(BagWriter(folder)) as bag:
        poses = {camera.name: bag.build.camera_pose(camera) for camera in CAMERAS}
        bag.write_transforms("/tf_static", FIRST_NS, "room", poses)
        yield bag


def publish(bag, topic, seconds=(0,), pixels=None, encoding="mono8", frame=None, ahead_s=0):
    pixels = np.zeros((96, 128), np.uint8) if pixels is None else pixels
    for arrival_ns in (FIRST_NS + second * SECOND for second in seconds):
        header = bag.build.header(arrival_ns + ahead_s * SECOND, frame or topic.split("/")[1])
        fields = (*pixels.shape, encoding, 0, pixels[0].nbytes, pixels.ravel().view(np.uint8))
        bag.write_message(topic, arrival_ns, bag.build.new("sensor_msgs/Image", header, *fields))


def describe(bag, camera, frame=None, roi=(0, 0, 0, 0), binning=0, second=0, **changes):
    (x, y, width, height), stamp_ns = roi, FIRST_NS + second * SECOND
    region = bag.build.new("sensor_msgs/RegionOfInterest", x, y, height, width, False)
    fields = info_fields(LENS) | {"binning_x": binning, "binning_y": binning, "roi": region}
    header = bag.build.header(stamp_ns, camera if frame is None else frame)
    info = bag.build.new("sensor_msgs/CameraInfo", header, **fields | changes)
    bag.write_message(f"/{camera}/camera_info", stamp_ns, info)


def film(bag, camera, seconds=(0,), **options):
    describe(bag, camera, second=seconds[0])
    publish(bag, f"/{camera}/image_raw", seconds, **options)


def times_of(recording):
    return [(frame.camera, (frame.stamp_ns - FIRST_NS) // SECOND) for frame in recording.frames()]


@pytest.mark.parametrize("binning", [0, 2])
@pytest.mark.parametrize("room", [None, Room.of([A])])
def test_a_cropped_and_binned_sensor(tmp_path, room, binning):
    scale = binning or 1
    with new_bag(tmp_path / "bag") as bag:
        describe(bag, "a", roi=(40, 8, 64, 48), binning=binning)
        publish(bag, "/a/image_raw", pixels=np.zeros((48 // scale, 64 // scale), np.uint8))
    camera = open_recording(tmp_path / "bag", room).room.cameras["a"]
    assert camera.project(POINT) == pytest.approx((A.project(POINT) - [40, 8]) / scale, abs=0.26)


@pytest.mark.parametrize("from_file", [False, True])
def test_rectified_images_are_turned_by_r_and_projected_by_p(tmp_path, from_file):
    turn = Rotation.from_rotvec([0.03, -0.08, 0.02]).as_matrix()
    projection = np.array([[90.0, 0, 70, -9], [0, 90, 40, 0], [0, 0, 1, 0]])
    with new_bag(tmp_path / "bag") as bag:
        publish(bag, "/a/image_rect")
        if not from_file:
            describe(bag, "a", r=turn.ravel(), p=projection.ravel())
    if from_file:
        rectification = Placement(turn, np.array([-0.1, 0, 0]))
        write_lens(tmp_path / "a.yaml", "a", Lens((128, 96), projection[:, :3]), rectification)
        room = "cameras: {a: {topic: a/image_rect, lens: ../a.yaml}}"
        (tmp_path / "bag" / "room.yaml").write_text(room)
    camera = open_recording(tmp_path / "bag").room.cameras["a"]
    raw = A.project(POINT)[None]
    rectified = cv2.undistortPoints(raw, LENS.matrix, LENS.distortions, R=turn, P=projection[:, :3])
    depth = (turn @ A.rotation @ (POINT - A.position))[2]
    assert camera.project(POINT)[0] == pytest.approx(rectified.ravel() - [9 / depth, 0], abs=0.01)


@pytest.mark.parametrize("frame", ["", "head_camera"])
def test_the_images_frame_stands_in_for_that_of_the_info(tmp_path, frame):
    with new_bag(tmp_path / "bag") as bag:
        describe(bag, "a", frame)
        publish(bag, "/a/image_raw")
    assert open_recording(tmp_path / "bag").room.cameras["a"].position == pytest.approx(A.position)


def test_two_cameras_with_one_frame_are_refused(tmp_path):
    with new_bag(tmp_path / "bag") as bag:
        for camera in "ab":
            describe(bag, camera, "c")
            publish(bag, f"/{camera}/image_raw", frame="c")
    (fault,) = open_unchecked(tmp_path / "bag").faults()
    assert '"a" and "b" both have the frame_id "c"' in fault
    with pytest.raises(InputError, match='frame_id "c"'):
        open_recording(tmp_path / "bag")


def test_depth_and_other_transports_are_no_cameras(tmp_path):
    with new_bag(tmp_path / "bag") as bag:
        film(bag, "a")
        film(bag, "b")
        publish(bag, "/a/stereo/image_raw", pixels=np.ones((96, 128), "u2"), encoding="16UC1")
        publish(bag, "/b/range/image", pixels=np.ones((96, 128), "f4"), encoding="32FC1")
        publish(bag, "/b/depth/image_raw", pixels=np.ones((96, 128), "u2"), encoding="mono16")
        publish(bag, "/a/detections")
        for topic, form in [
            ("/a/image_raw/zstd", "zstd"),
            ("/c/image_raw/zstd", "zstd"),
            ("/a/image_raw/compressedDepth", "16UC1; compressedDepth png"),
        ]:
            data = np.zeros(20, np.uint8)
            image = bag.build.new(
                "sensor_msgs/CompressedImage", bag.build.header(FIRST_NS, "a"), form, data
            )
            bag.write_message(topic, FIRST_NS, image)
    recording = open_recording(tmp_path / "bag")
    assert times_of(recording) == [("a", 0), ("b", 0)]
    assert [r.split()[2] for r in recording.remarks()] == ["/a/detections:", "/c/image_raw/zstd:"]


def test_a_deep_camera_has_one_scale_also_if_it_starts_dark(tmp_path):
    with new_bag(tmp_path / "bag") as bag:
        for second, level in enumerate([40, 1000, 40]):
            film(bag, "a", [second], pixels=np.full((96, 128), level, "u2"), encoding="mono16")
    assert [f.image[0, 0, 0] for f in open_recording(tmp_path / "bag").frames()] == [10, 250, 10]


def test_the_files_of_several_machines_are_merged_with_few_of_them_open(tmp_path, monkeypatch):
    for camera in "ab":
        for start in (0, 2, 4):
            folder = tmp_path / f"{camera}_{start}"
            with closing(BagWriter(folder)) if start else new_bag(folder) as bag:
                film(bag, camera, [start, start + 1])
    expected = [(camera, second) for second in range(6) for camera in "ab"]
    assert times_of(open_recording(tmp_path)) == expected
    for file in list(tmp_path.glob("*/*.mcap")):
        file.rename(tmp_path / file.name)
    recording, opened, counts = open_recording(tmp_path), bag_module._opened, [0]

    @contextmanager
    def counted(path):
        counts.append(counts[-1] + 1)
        with opened(path) as reader:
            yield reader
        counts.append(counts[-1] - 1)

    monkeypatch.setattr(bag_module, "_opened", counted)
    assert (times_of(recording), max(counts)) == (expected, 2)


def test_an_offset_corrects_a_machine_whose_clock_is_wrong(tmp_path):
    for camera, start in (("a", 0), ("b", HOUR_S)):
        with new_bag(tmp_path / camera) as bag:
            film(bag, camera, [start, start + 1])
    room = Room({"a": Feed.of(A), "b": replace(Feed.of(B), time_offset_s=-HOUR_S)})
    assert sorted(times_of(open_recording(tmp_path, room))[:2]) == [("a", 0), ("b", 0)]


def test_a_room_finds_its_cameras_in_a_namespace(tmp_path):
    with new_bag(tmp_path / "bag") as bag:
        publish(bag, "/lab/a/image_raw")
    assert times_of(open_recording(tmp_path / "bag", Room.of([A]))) == [("a", 0)]


def test_a_bag_without_images_says_what_it_has(tmp_path):
    with new_bag(tmp_path / "bag"):
        pass
    with pytest.raises(InputError, match=r"topics are: /tf_static; start the cameras"):
        open_recording(tmp_path / "bag", Room.of([A]))


@pytest.mark.parametrize("ahead_s", [0, HOUR_S, -HOUR_S])
def test_a_part_of_a_bag_with_one_wrong_clock_and_a_late_camera(tmp_path, monkeypatch, ahead_s):
    with new_bag(tmp_path / "bag") as bag:
        for second in range(20):
            film(bag, "a", [second], ahead_s=ahead_s)
            for camera in "bc" if second >= 5 else "b":
                film(bag, camera, [second])
    recording, decoded, seen = open_recording(tmp_path / "bag"), [], []
    assert recording.origin_ns() == FIRST_NS
    monkeypatch.setattr(bag_frames, "image_of", lambda message, _: decoded.append(message))
    stamp_of = bag_frames.stamp_of
    monkeypatch.setattr(bag_frames, "stamp_of", lambda m: seen.append(m) or stamp_of(m))
    expected = [("a", 4 + ahead_s), ("b", 4), ("a", 5 + ahead_s), ("b", 5), ("c", 5)]
    assert sorted(times_of(recording.between(4, 6))) == sorted(expected)
    assert len(decoded) == 5
    assert max(stamp_of(m) for m in seen if m.header.frame_id == "b") < FIRST_NS + 11 * SECOND
