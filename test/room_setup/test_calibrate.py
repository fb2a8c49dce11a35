"""The printed targets, filmed by cameras whose lenses and poses are known."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import FRAME_NS, WALKERS, headpose

from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.geometry.lens import Lens
from headpose_ros.observations import Frame
from headpose_ros.recordings.writers import write_videos
from headpose_ros.room.calibration import read_calibration
from headpose_ros.room.camera_info import read_lens, write_lens
from headpose_ros.room.feeds import Feed
from headpose_ros.room_setup.lens_fit import fit_lens
from headpose_ros.room_setup.patterns import board_picture
from headpose_ros.room_setup.pose_fit import Landmarks, fit_camera, read_landmarks

CAMERAS = read_calibration(WALKERS / "calibration.toml")
SOUTHWEST = CAMERAS["southwest"]
FISHEYE = Lens((640, 480), Lens.ideal((640, 480), 300).matrix, np.array([0.03, 0, 0, 0]), True)


@cache
def fine_rays(lens):
    fine = lens.scaled((2 * lens.size[0], 2 * lens.size[1]))
    pixels = np.dstack(np.meshgrid(*map(np.arange, fine.size)))
    return np.dstack([fine.undistort(pixels).reshape(pixels.shape), np.ones(pixels.shape[:2])])


def filmed(camera, picture, width_m, rng):
    """The picture lies on the floor around the origin, with its top towards +y."""
    picture = cv2.resize(picture, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    rays = fine_rays(camera.lens) @ camera.rotation
    floor = camera.position[:2] - camera.position[2] * rays[..., :2] / rays[..., 2:]
    lookup = floor * [1, -1] * picture.shape[1] / width_m + (np.array(picture.shape[1::-1]) - 1) / 2
    fine = cv2.remap(picture, lookup.astype(np.float32), None, cv2.INTER_LINEAR, borderValue=140)
    image = 30 + 0.75 * cv2.resize(fine, camera.size, interpolation=cv2.INTER_AREA)
    noisy = cv2.GaussianBlur(image, (3, 3), 0.5) + rng.normal(0, 2, image.shape)
    return cv2.cvtColor(noisy.astype(np.uint8), cv2.COLOR_GRAY2BGR)


def board_views(lens, count, slant=0.6):
    rng, board, distance = np.random.default_rng(0), board_picture(), lens.matrix[0, 0] / 1100
    for _ in range(count):
        position = distance * np.array([*rng.uniform(-slant, slant, 2), 1])
        target = np.array([*rng.uniform(-0.1, 0.1, 2), 0])
        position += target * (slant == 0)
        placement = Placement.looking_at(position, target, rng.uniform(-3, 3))
        yield filmed(Camera("", lens, placement), board, 0.297, rng)


def assert_close(found, true):
    turn = Rotation.from_matrix(found.rotation @ true.rotation.T).magnitude()
    assert np.linalg.norm(found.position - true.position) < 0.05
    assert np.degrees(turn) < 0.5


def test_board_and_marker_place_a_camera_within_5_cm_and_half_a_degree(tmp_path):
    headpose("calibrate", "targets", "--out", tmp_path)
    (tmp_path / "views").mkdir()
    for number, image in enumerate(board_views(SOUTHWEST.lens, 20)):
        cv2.imwrite(str(tmp_path / "views" / f"{number}.jpg"), image)
    headpose("calibrate", "lens", tmp_path / "views", "--out", tmp_path / "southwest.yaml")
    assert read_lens(tmp_path / "southwest.yaml").matrix == pytest.approx(
        SOUTHWEST.lens.matrix, abs=3
    )

    marker, rng = cv2.imread(str(tmp_path / "marker.png"), 0), np.random.default_rng(0)
    frames = [
        Frame(camera.name, n * FRAME_NS, filmed(camera, marker, 0.8 * 24 / 18, rng))
        for camera in CAMERAS.values()
        for n in range(2)
    ]
    write_videos(tmp_path / "film", list(CAMERAS.values()), frames, crf=18)
    for name in CAMERAS.keys() - {"southwest"}:
        write_lens(tmp_path / f"{name}.yaml", name, CAMERAS[name].lens)
    entries = "".join(f"  {name}: {{lens: {name}.yaml}}\n" for name in CAMERAS)
    (tmp_path / "room.yaml").write_text(f"cameras:\n{entries}")
    command = ["calibrate", "poses", tmp_path / "film", "--room", tmp_path / "room.yaml"]
    command += ["--marker-m", 0.8, "--out", tmp_path / "calibration.toml"]
    assert "reprojection error" in headpose(*command).stdout
    for name, camera in read_calibration(tmp_path / "calibration.toml").items():
        assert_close(camera, CAMERAS[name])
    before = (tmp_path / "calibration.toml").read_text()
    assert "To use this" not in headpose(*command, "--cameras", "northeast").stdout
    assert read_calibration(tmp_path / "calibration.toml").keys() == CAMERAS.keys()
    assert (tmp_path / "calibration_old1.toml").read_text() == before


def test_a_fisheye():
    lens, error, _ = fit_lens(board_views(FISHEYE, 12), fisheye=True)
    points = np.array([[0.5, 0.2, 1], [-0.7, -0.4, 1]])
    assert lens.project(points) == pytest.approx(FISHEYE.project(points), abs=2)
    assert error < 0.5


@pytest.mark.parametrize(("count", "slant", "advice"), [(3, 0.6, "6 are needed"), (9, 0, "tilt")])
def test_poor_footage_of_the_board_is_refused(count, slant, advice):
    with pytest.raises(InputError, match=advice):
        fit_lens(board_views(SOUTHWEST.lens, count, slant), fisheye=False)


def test_measured_points_clicked_to_the_nearest_pixel(tmp_path):
    points = np.array(
        [[0, 0, 0], [1.5, -1, 0], [-1.5, 1, 0], [2, 3, 0], [0.4, 0.8, 0.74], [-2, 2, 2]]
    )
    table = np.hstack([points, SOUTHWEST.project(points).round()])
    lines = ["southwest," + ",".join(map(str, row)) for row in table]
    lines = [*map(str.title, lines), "northeast,0,0,0,1,1"]
    (tmp_path / "points.csv").write_text("\n".join(["camera,x_m,y_m,z_m,u_px,v_px", *lines]))
    options = ["--points", tmp_path / "points.csv", "--out", tmp_path / "found.toml"]
    headpose("calibrate", "poses", WALKERS, "--cameras", "southwest", *options)
    assert_close(read_calibration(tmp_path / "found.toml")["southwest"], SOUTHWEST)

    mixed_up = Landmarks(points, table[[1, 0, 2, 3, 4, 5], 3:])
    with pytest.raises(InputError, match="miss by"):
        fit_camera(replace(Feed.of(SOUTHWEST), placement=None), mixed_up)


def test_measured_points_also_give_the_focal_length():
    true = replace(SOUTHWEST, lens=Lens.ideal(SOUTHWEST.size, 380))
    points = np.random.default_rng(0).uniform([-1.5, -1, 0], [1.5, 2, 2], (8, 3))
    guess = Feed("a", "a", fov_deg=70).with_size(true.size)
    found, _ = fit_camera(guess, Landmarks(points, true.project(points).round()), fits_focal=True)
    assert found.lens.matrix[0, 0] == pytest.approx(380, rel=0.02)
    assert np.linalg.norm(found.position - true.position) < 0.1


def points_of(tmp_path, *names):
    lines = [f"{name},{number},0,0,10,20" for number, name in enumerate(names)]
    (tmp_path / "points.csv").write_text("\n".join(["camera,x_m,y_m,z_m,u_px,v_px", *lines]))
    return tmp_path / "points.csv"


def test_points_go_to_their_camera_however_it_is_typed(tmp_path):
    table = points_of(tmp_path, "Door", "DOOR ", "door", "8", "total")
    found = read_landmarks(table, ["door", "08", "total", "window"])
    assert {name: len(of.points) for name, of in found.items()} == {"door": 3, "08": 1, "total": 1}


@pytest.mark.parametrize(
    ("name", "message"),
    [("dor", "name one of: door, window"), ("Total", "sums up the others, delete it")],
)
def test_points_of_no_camera_are_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=f'line 3: the room has no camera "{name}".*{message}'):
        read_landmarks(points_of(tmp_path, "door", name), ["door", "window"])


def test_pixels_of_a_larger_image_are_refused():
    points = np.array([[0, 0, 0], [1.5, -1, 0], [-1.5, 1, 0], [2, 3, 0]])
    with pytest.raises(InputError, match="outside its image"):
        fit_camera(Feed.of(SOUTHWEST), Landmarks(points, 2 * SOUTHWEST.project(points)))
