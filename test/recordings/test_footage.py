"""Videos and pictures as cameras and people leave them."""

import unicodedata
from contextlib import closing
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from support import corner_cameras

from headpose_ros.errors import InputError
from headpose_ros.geometry.lens import Lens
from headpose_ros.observations import SECOND
from headpose_ros.recordings import footage
from headpose_ros.recordings.picture_times import timed_pictures
from headpose_ros.recordings.recording import open_recording, open_unchecked
from headpose_ros.recordings.video import VideoWriter
from headpose_ros.room.calibration import write_calibration
from headpose_ros.room.feeds import Feed
from headpose_ros.room.room import Room

A, B, C = (replace(camera, lens=Lens.ideal((64, 48), 50)) for camera in corner_cameras()[:3])
FPS, POINT = 10, np.ones(3)


def bar_at(column, width=64, height=48):
    image = np.zeros((height, width, 3), np.uint8)
    image[:, column : column + 2] = 255
    return image


def column_of(frame):
    return int(np.convolve(frame.image.mean(axis=(0, 2)), [1, 1], "valid").argmax())


def film(path, images=None, codec="h264", pixels="yuv420p", aspect=1, **options):
    images = images or [bar_at(0)]
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25 if codec == "mpeg2video" else FPS, options)
        (stream.codec_context.height, stream.codec_context.width), stream.codec_context.pix_fmt = (
            images[0].shape[:2],
            pixels,
        )
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        for image in images:
            form = "bgr24" if image.ndim == 3 else "gray16le"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, form)))
        container.mux(stream.encode())


def photograph(folder, names, image=None):
    folder.mkdir(exist_ok=True)
    for name in names:
        cv2.imwrite(str(folder / name), bar_at(0) if image is None else image)


def room_in(folder, *cameras):
    write_calibration(folder / "calibration.toml", cameras)
    return folder


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        *((suffix, "h264") for suffix in ("mp4", "avi", "mkv", "M2TS", "flv", "h264")),
        ("avi", "mpeg4"),
        ("ts", "mpeg2video"),
    ],
)
def test_frames_that_are_stored_out_of_order_keep_their_times(tmp_path, suffix, codec):
    film(
        path := tmp_path / f"a.{suffix}", [bar_at(n) for n in range(60)], codec=codec, bf="3", g="9"
    )
    recording, fps = open_recording(path, fps=FPS), 25 if codec == "mpeg2video" else FPS
    frames = [(column_of(frame), frame.stamp_ns) for frame in recording.frames()]
    assert frames == [(n, n * SECOND // fps) for n in range(60)]
    part = recording.between(45 / fps, 52 / fps).frames()
    assert [(column_of(frame), frame.stamp_ns) for frame in part] == frames[45:52]


def test_a_bare_stream_needs_a_rate(tmp_path):
    film(tmp_path / "a.h264")
    with pytest.raises(InputError, match="--fps"):
        open_recording(tmp_path / "a.h264")


@pytest.mark.parametrize("calibrated_width", [48, 64])
def test_wide_pixels_are_made_square(tmp_path, calibrated_width):
    film(tmp_path / "a.mp4", [bar_at(29, width=48)], aspect=Fraction(4, 3))
    room_in(tmp_path, replace(A, lens=A.lens.scaled((calibrated_width, 48))))
    recording = open_recording(tmp_path)
    (frame,) = recording.frames()
    assert (frame.image.shape, column_of(frame)) == ((48, 64, 3), 39)
    assert recording.room.cameras["a"].project(POINT) == pytest.approx(A.project(POINT))


@pytest.mark.parametrize(("calibrated", "filmed"), [(1088, 1080), (1080, 1088)])
def test_a_codecs_padding_leaves_the_lens_as_it_is(calibrated, filmed):
    camera = replace(A, lens=Lens.ideal((calibrated, 1920), 1670))
    fitted = Feed.of(camera).with_size((filmed, 1920)).camera
    assert fitted.size == (filmed, 1920)
    assert fitted.project(POINT) == pytest.approx(camera.project(POINT))
    with pytest.raises(InputError, match="1072×1920, but its calibration"):
        Feed.of(camera).with_size((1072, 1920))


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_deep_footage_has_one_scale_also_if_it_starts_dark(tmp_path, bits):
    levels = [10, 250, 10]
    images = [np.full((48, 64), level << (bits - 8), np.uint16) for level in levels]
    film(tmp_path / "a.mkv", images, "ffv1", "gray16le")
    for number, image in enumerate(images):
        photograph(tmp_path / "b", [f"{number}.png"], image)
    frames = list(open_recording(room_in(tmp_path, A, B), fps=FPS).frames())
    for camera in "ab":
        assert [f.image[0, 0, 0] for f in frames if f.camera == camera] == levels


@pytest.mark.parametrize(
    "name",
    [
        lambda camera, n: f"{n:06}",
        lambda camera, n: f"cam{camera}_{n + 123:06}",
        lambda camera, n: f"{n + 7}_cam{camera}",
        lambda camera, n: f"frame{5 * n}",
        lambda camera, n: f"IMG_{4000 * camera + n}",
        lambda camera, n: f"{100 * n + n % 2}ms",
        lambda camera, n: f"20240229_235959_{n:06}",
        lambda camera, n: f"{1_750_000_000 + n / 10:.3f}",
        lambda camera, n: f"{1_750_000_000 + n // 10}_{n % 10 * 10**8:09}",
        lambda camera, n: f"{n * n}_{1_750_000_000 * SECOND + n * 10**8}",
        lambda camera, n: f"2024-02-29_12-00-{n // 10:02}.{n % 10}00",
    ],
)
def test_a_pictures_number_is_its_time(tmp_path, name):
    kept = {1: range(12), 2: [0, 1, 2, 9, 10, 11]}
    for camera, numbers in kept.items():
        (tmp_path / str(camera)).mkdir()
        for n in numbers:
            (tmp_path / str(camera) / f"{name(camera, n)}.jpg").touch()
    for folder, timed in timed_pictures(tmp_path.iterdir(), FPS).items():
        numbers = kept[int(folder.name)]
        assert [path.stem for _, path in timed] == [name(int(folder.name), n) for n in numbers]
        assert [ns / SECOND for ns, _ in timed] == pytest.approx(np.divide(numbers, FPS), abs=0.003)


def test_missing_first_pictures_and_a_stray_one_shift_nothing(tmp_path):
    photograph(tmp_path / "a", ["0.png", "1.png", "2.png", "background.png"])
    photograph(tmp_path / "b", ["2.png"])
    recording = open_recording(room_in(tmp_path, A, B), fps=1)
    frames = [(frame.camera, frame.stamp_ns // SECOND) for frame in recording.frames()]
    assert frames == [("a", 0), ("a", 1), ("a", 2), ("b", 2)]
    assert "such as background.png" in recording.remarks()[0]


def test_pictures_without_numbers_go_by_their_order_only_if_none_is_missing(tmp_path):
    for camera in "ab":
        photograph(tmp_path / camera, ["left.png", "right.png"])
    frames = open_recording(room_in(tmp_path, A, B), fps=1).frames()
    assert [frame.stamp_ns // SECOND for frame in frames] == [0, 0, 1, 1]
    (tmp_path / "b" / "left.png").unlink()
    with pytest.raises(InputError, match="have 1 to 2 pictures; number them"):
        open_recording(tmp_path, fps=1)


def test_two_series_of_pictures_in_one_folder_are_refused(tmp_path):
    photograph(tmp_path / "a", [f"{kind}{n}.png" for kind in ("rgb", "depth") for n in range(3)])
    with pytest.raises(InputError, match="several series"):
        open_recording(tmp_path, fps=1)


def test_a_part_of_the_pictures_is_read_without_the_rest(tmp_path, monkeypatch):
    for camera in "ab":
        photograph(tmp_path / camera, [f"{n}.png" for n in range(9)])
    a, b = Room.of([A, B]).feeds.values()
    recording = open_recording(tmp_path, Room({"a": a, "b": replace(b, time_offset_s=2)}), fps=1)
    read = []
    monkeypatch.setattr(footage, "read_picture", lambda path, _: read.append(path.stem))
    frames = [(f.camera, f.stamp_ns // SECOND) for f in recording.between(5, 7).frames()]
    assert frames == [("a", 5), ("b", 5), ("a", 6), ("b", 6)]
    assert set(read) == {"0", "3", "4", "5", "6"}
    with pytest.raises(InputError, match="no image from 60 s on"):
        next(recording.between(60, None).frames())
    with pytest.raises(InputError, match="an end after it"):
        recording.between(3, 2)


def test_a_calibrated_camera_without_readable_footage_is_named(tmp_path):
    for name in "ab":
        film(tmp_path / f"{name}.mp4")
    (remark,) = open_recording(room_in(tmp_path, A, B, C)).remarks()
    assert 'camera "c" is in calibration.toml' in remark
    assert open_recording(tmp_path, cameras=["A", "b"]).remarks() == []
    (tmp_path / "c.mxf").write_text("no video")
    with pytest.raises(InputError, match=r"c\.mxf: not a readable video"):
        open_recording(tmp_path)
    (tmp_path / "c.mxf").rename(tmp_path / "misnamed.mp4")
    film(tmp_path / "misnamed.mp4")
    with pytest.raises(InputError, match='"misnamed" has no calibration'):
        open_recording(tmp_path)


def test_names_match_however_they_are_spelled(tmp_path):
    files = {"Tür": unicodedata.normalize("NFD", "Tür"), "door": "DOOR", "int_cam01_img": "cam01"}
    for file in files.values():
        film(tmp_path / f"{file}.mp4")
    room_in(tmp_path, *(replace(c, name=name) for c, name in zip((A, B, C), files, strict=True)))
    assert {frame.camera for frame in open_recording(tmp_path).frames()} == set(files)
    (tmp_path / "room.yaml").write_text(f"cameras: [{files['Tür']}, Door]", "utf-8")
    assert [frame.camera for frame in open_recording(tmp_path).frames()] == ["Tür", "Door"]


def test_our_own_output_is_no_camera_and_strays_are_named(tmp_path):
    for name in ("a", "b", "poses"):
        film(tmp_path / f"{name}.mp4")
    photograph(tmp_path / "check", ["coverage.png", "a_floor.jpg"])
    for name in ("previous", "partial", "untrusted"):
        (tmp_path / name).mkdir()
        film(tmp_path / name / "poses.mp4")
    assert list(open_unchecked(tmp_path).room.feeds) == ["a", "b"]
    assert open_recording(room_in(tmp_path, A, B)).remarks() == []

    photograph(tmp_path / "photos", ["room.jpg"])
    (tmp_path / "overview.mp4").touch()
    recording = open_recording(tmp_path)
    assert [frame.camera for frame in recording.frames()] == ["a", "b"]
    assert [remark.split('"')[1] for remark in recording.remarks()] == ["overview", "photos"]


def test_a_camera_without_a_pose_is_left_out_of_a_run_but_can_be_calibrated(tmp_path):
    for name in "abc":
        film(tmp_path / f"{name}.mp4")
    recording = open_recording(room_in(tmp_path, A, B, Feed("c", "", C.lens)))
    assert list(recording.room.cameras) == ["a", "b"]
    assert "gives it no rotation" in recording.remarks()[0]
    assert open_unchecked(tmp_path).room.feeds["c"].lens.matrix[0, 0] == 50
    assert open_recording(tmp_path, cameras=["c"]).room.cameras["c"].lens.matrix[0, 0] == 50


@pytest.mark.parametrize("step_s", [0, 9000])
def test_a_late_part_of_a_long_video_has_the_stamps_of_the_whole(tmp_path, step_s):
    with closing(VideoWriter(path := tmp_path / "long.mp4")) as writer:
        for number in range(700):
            stamp_s = number / 5 + (number > 350) * step_s
            writer.write(np.full((32, 32, 3), number % 250, np.uint8), round(stamp_s * SECOND))
    whole = open_recording(path)
    late = [(f.stamp_ns, f.image.mean()) for f in whole.between(125, 127).frames()]
    assert late == [(f.stamp_ns, f.image.mean()) for f in whole.frames()][625:635]
