"""The walkers, as recorders, networks and editors spoil them."""

import struct
from dataclasses import replace
from fractions import Fraction
from itertools import islice

import av
import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import FRAME_NS, WALKERS, headpose

from headpose_ros import Frame, InputError, Pipeline, open_recording
from headpose_ros.geometry import angles
from headpose_ros.imaging.layout import mosaic_tiles
from headpose_ros.observations import SECOND
from headpose_ros.recordings.containers import open_output
from headpose_ros.recordings.recording import open_unchecked
from headpose_ros.recordings.writers import write_bag
from headpose_ros.results.footage import footage_of
from headpose_ros.results.stored import read_results
from headpose_ros.room.feeds import Feed
from headpose_ros.room.room import Room

FPS, TICK = 15, Fraction(1, 90_000)


@pytest.fixture(scope="module")
def views():
    frames = list(islice(open_recording(WALKERS).frames(), 4 * 75))
    return {
        name: [f.image for f in frames if f.camera == name] for name in {f.camera for f in frames}
    }


def film(path, images, times_s=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    times_s = np.arange(len(images)) / FPS if times_s is None else times_s
    with open_output(path) as video:
        stream = video.add_stream("h264", FPS, {"preset": "ultrafast", "crf": "20", "g": "15"})
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.time_base = stream.codec_context.time_base = TICK
        for image, time_s in zip(images, times_s, strict=True):
            frame = av.VideoFrame.from_ndarray(image, format="bgr24")
            frame.pts, frame.time_base = round(time_s / TICK), TICK
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return path


def times_of(recording, camera=None):
    frames = (frame for frame in recording.frames() if camera in (None, frame.camera))
    return np.array([frame.stamp_ns / SECOND for frame in frames])


def assert_even(times_s, count):
    assert times_s - times_s[0] == pytest.approx(np.arange(count) / FPS, abs=0.01)


@pytest.mark.parametrize("second_start_s", [0, 110, 5000])
def test_a_transport_stream_whose_clock_steps_is_joined(views, tmp_path, second_start_s):
    images, even_s = views["southwest"], np.arange(30) / FPS
    first, second = (
        film(tmp_path / "part.ts", part, start_s + even_s).read_bytes()
        for part, start_s in ((images[:30], 100), (images[30:60], second_start_s))
    )
    (path := tmp_path / "a.ts").write_bytes(first + second)
    assert_even(times_of(recording := open_recording(path)), 60)
    assert "step 1 times" in recording.remarks()[0]
    assert times_of(recording.between(3, None)) == pytest.approx(np.arange(45, 60) / FPS, abs=0.07)


def test_a_dropout_stays_a_gap(views, tmp_path):
    kept = np.r_[0:15, 60:75]
    path = film(tmp_path / "a.mp4", [views["southwest"][n] for n in kept], kept / FPS)
    assert times_of(recording := open_recording(path)) == pytest.approx(kept / FPS, abs=0.001)
    assert recording.remarks() == []


def test_a_bag_whose_cameras_clock_steps_back_is_joined(views, tmp_path, monkeypatch):
    from headpose_ros.recordings.bag_writer import BagWriter

    write, cameras = BagWriter.write_message, open_recording(WALKERS).room.calibrated_cameras[:2]
    arrivals = iter(10**18 + np.arange(999) // 4 * FRAME_NS)
    monkeypatch.setattr(
        BagWriter,
        "write_message",
        lambda b, t, s, m: write(b, t, s if "tf" in t else int(next(arrivals)), m),
    )
    frames = (
        Frame(c.name, 10**18 + n * FRAME_NS - 3 * SECOND * (n >= 12), views[c.name][n])
        for n in range(20)
        for c in cameras
    )
    write_bag(tmp_path / "bag", cameras, frames)
    recording = open_recording(tmp_path / "bag")
    assert_even(times_of(recording, cameras[1].name), 20)
    assert len(recording.remarks()) == 2


def test_lost_datagrams_cost_only_their_frames(views, tmp_path):
    data, rng = (
        film(path := tmp_path / "a.ts", views["southwest"]).read_bytes(),
        np.random.default_rng(1),
    )
    datagrams = [data[start : start + 1316] for start in range(0, len(data), 1316)]
    path.write_bytes(b"".join(d for n, d in enumerate(datagrams) if n < 60 or rng.random() > 0.03))
    times_s = times_of(open_recording(path))
    assert len(times_s) > 60
    assert times_s[-1] == pytest.approx(74 / FPS, abs=0.2)


@pytest.mark.parametrize(
    ("name", "cameras"),
    [
        (lambda c, n: f"cam{c}/00.0{n}.mp4", ["cam1", "cam2"]),
        (lambda c, n: f"cam{c}/{9 + n}/0.mp4", ["cam1", "cam2"]),
        (lambda c, n: f"cam{c}_{n:03}.mp4", ["cam1", "cam2"]),
        (lambda c, n: f"cam{c}-2025-03-01_10-30-0{n}.mkv", ["cam1", "cam2"]),
        (lambda c, n: f"GX0{n + 1}004{c}.MP4", ["GX", "GX010042"]),
    ],
)
def test_segments_are_one_video_per_camera(views, tmp_path, name, cameras):
    for number, images in enumerate([views["southwest"], views["northeast"]], 1):
        for part in range(3):
            film(tmp_path / name(number, part), images[FPS * part : FPS * (part + 1)])
    recording = open_unchecked(tmp_path)
    assert list(recording.room.feeds) == cameras
    assert_even(times_of(recording, cameras[1]), 45)
    assert len(times_of(recording.between(1.5, 2.5), cameras[0])) == FPS


@pytest.mark.parametrize("names", [("take1", "take2"), ("20250301_100000", "20250302_100000")])
def test_sessions_of_one_view_are_neither_cameras_nor_segments(views, tmp_path, names):
    for name, start in zip(names, (0, 60), strict=True):
        film(tmp_path / f"{name}.mp4", views["southwest"][start : start + 5])
    with pytest.raises(InputError, match="separate sessions"):
        open_unchecked(tmp_path)


def test_numbered_cameras_stay_cameras_and_a_folder_of_them_is_no_camera(views, tmp_path):
    for number, images in enumerate(views.values()):
        film(tmp_path / "monday" / f"{number}.mp4", images[:3])
    assert list(open_unchecked(tmp_path / "monday").room.feeds) == list("0123")
    with pytest.raises(InputError, match="different views"):
        open_unchecked(tmp_path)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), lambda image: image[:, ::-1]),
        ((0, 1, -1, 0), lambda image: np.rot90(image, -1)),
        ((0, 1, 1, 0), lambda image: image.swapaxes(0, 1)),
    ],
)
def test_the_display_matrix_is_applied(views, tmp_path, matrix, shown):
    data = bytearray(film(path := tmp_path / "a.mp4", views["southwest"][:1]).read_bytes())
    (a, b, c, d), at = (value << 16 for value in matrix), data.rindex(b"tkhd") + 44
    data[at : at + 36] = struct.pack(">9i", a, b, 0, c, d, 0, 0, 0, 1 << 30)
    path.write_bytes(data)
    (frame,) = open_recording(path).frames()
    assert cv2.absdiff(frame.image, shown(views["southwest"][0]).copy()).mean() < 4


def test_colons_in_names_and_a_latin_1_title(views, tmp_path, monkeypatch):
    path = film(tmp_path / "10:30.mp4", views["southwest"][:5])
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"B\xfcro"))
    monkeypatch.chdir(tmp_path)
    headpose("run", "10:30.mp4", "--out", "out:1", "--video")
    assert (tmp_path / "out:1" / "poses.mp4").stat().st_size


def test_black_bars_leave_the_lens_as_it_is(views, tmp_path):
    image = views["southwest"][0]
    dusk = (image * np.sin(np.linspace(0, np.pi, 640))[:, None] ** 6).astype(np.uint8)
    images = {"plain": image, "barred": np.pad(image, ((0, 0), (108, 108), (0, 0))), "dusk": dusk}
    recordings = (open_recording(film(tmp_path / f"{n}.mp4", [i])) for n, i in images.items())
    plain, *others = (r.room.calibrated_cameras[0].lens.matrix[0, 0] for r in recordings)
    assert others == pytest.approx([plain, plain], rel=0.01)


def run(images, period_ns=FRAME_NS):
    pipeline = Pipeline(Room({"a": Feed("a", "a").uncalibrated(62)}))
    poses = list(pipeline.run(Frame("a", n * period_ns, image) for n, image in enumerate(images)))
    return poses, " ".join(pipeline.health().warnings)


def noisy(images, gain=1.0):
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 2, (8, *images[0].shape))
    return [(gain * i + noise[n % 8]).clip(0, 255).astype(np.uint8) for n, i in enumerate(images)]


@pytest.mark.parametrize("has_clock", [False, True])
def test_a_frozen_camera_is_named_and_gives_no_poses(views, tmp_path, has_clock):
    images = [views["southwest"][min(n, 20)].copy() for n in range(65)] + views["southwest"][65:]
    for n, image in enumerate(images * has_clock):
        cv2.putText(image, f"10:30:{n // FPS:02}", (20, 30), 0, 1, (255, 255, 255), 2)
    poses, said = run(f.image for f in open_recording(film(tmp_path / "a.mp4", images)).frames())
    assert "frozen on one image from 1.6 s" in said
    assert not [p for p in poses if 25 < p.stamp_ns / FRAME_NS < 64]
    assert poses[-1].heads


def test_a_still_picture_a_dark_room_and_a_switched_light_are_no_incident(views):
    images = views["southwest"]
    poses, said = run([images[0]] * 45)
    assert (len(poses), said) == (45, "")
    dark = noisy(images[30:50], 0.15)
    assert not {"cut", "frozen", "turned"} & set(run(images[:30] + dark + images[50:])[1].split())
    assert run(noisy([images[0]] * 45, 0.03))[1] == ""


def test_nobody_is_followed_across_a_cut(views):
    poses, said = run(views["southwest"][:25] + views["southeast"][25:50] + views["northeast"][50:])
    assert "cut to another view at 1.7 s, 3.3 s" in said
    shots = [
        {h.person for p in poses[start : start + 25] for h in p.heads} for start in (0, 25, 50)
    ]
    assert min(map(len, shots)) >= 3
    assert len(set.union(*shots)) == sum(map(len, shots))


@pytest.mark.parametrize("degrees", [lambda n: 12 * (n >= 20), lambda n: 6 * min(1, n / 55)])
def test_a_lone_cameras_turn_or_drift_is_followed(views, degrees):
    matrix = Feed("a", "a").uncalibrated(62).with_size((640, 480)).lens.matrix

    def turned(n, image):
        turn = Rotation.from_euler("y", degrees(n), degrees=True).as_matrix()
        warp = matrix @ turn @ np.linalg.inv(matrix)
        return cv2.warpPerspective(image, warp, (640, 480), borderMode=cv2.BORDER_REPLICATE)

    images = views["southwest"]
    (plain, _), (poses, said) = run(images), run(map(turned, range(75), images))
    assert int(said.split("turned by up to ")[1].split("°")[0]) == pytest.approx(degrees(74), abs=1)
    bearings = [
        [angles.azimuth(head.position) for head in some[-1].heads] for some in (poses, plain)
    ]
    assert np.degrees(np.median(np.abs(np.subtract.outer(*bearings)).min(axis=1))) < 1


def test_a_mosaic_is_named_and_its_tiles_are_cameras(views, tmp_path):
    names = sorted(views)
    tiles = zip(*(views[name][:10] for name in names), strict=True)
    path = film(
        tmp_path / "wall.mp4", [np.vstack([np.hstack(t[:2]), np.hstack(t[2:])]) for t in tiles]
    )
    said = headpose("run", path, "--out", tmp_path / "out", succeeds=False).stderr
    assert "a mosaic of 4 views" in said
    entries = said.split('"cameras: ')[1].split('"')[0]
    for number, name in enumerate(names, 1):
        entries = entries.replace(f"view{number}", name)
    (room := tmp_path / "room.yaml").write_text(
        f"calibration: {WALKERS}/calibration.toml\ncameras: {entries}"
    )
    assert (
        "The cameras agree"
        in headpose("run", path, "--room", room, "--out", tmp_path / "out").stdout
    )
    frame = list(footage_of(read_results(tmp_path / "out"))[0].frames())[3]
    assert cv2.absdiff(frame.image, views[frame.camera][0]).mean() < 4


def test_a_door_frame_down_the_middle_is_no_mosaic(views):
    for images in views.values():
        image = images[0].copy()
        image[:, 312:328] = 30
        assert mosaic_tiles(image) == []
    assert len(mosaic_tiles(np.hstack([images[0] for images in views.values()][:2]))) == 2


def test_a_crop_outside_the_images_is_refused(views):
    with pytest.raises(InputError, match="its crop reaches out"):
        replace(Feed("a", "a"), crop=(600, 0, 100, 100)).cropped(views["southwest"][0])
