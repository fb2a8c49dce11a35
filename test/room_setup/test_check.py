import re
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
from support import WALKERS, headpose, scored

from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Placement
from headpose_ros.geometry.lens import Lens
from headpose_ros.nodes.startup.graph import room_nodes
from headpose_ros.observations import SECOND
from headpose_ros.recordings.recording import open_recording
from headpose_ros.recordings.writers import write_bag
from headpose_ros.room.calibration import write_calibration
from headpose_ros.room.room_file import read_room
from headpose_ros.room_setup.checkup import examine
from headpose_ros.room_setup.pictures import GRID_COLOUR, floor_grid

CAMERAS = open_recording(WALKERS).room.calibrated_cameras


def faults(*arguments, out):
    lines = headpose("check", *arguments, "--out", out, succeeds=False).stdout.splitlines()
    return [line for line in lines if line.startswith("Fault")]


def room_file(folder, cameras, extra=""):
    write_calibration(folder / "calibration.toml", cameras)
    names = "".join(f"  {camera.name}:\n" for camera in cameras)
    (folder / "room.yaml").write_text(f"cameras:\n{names}{extra}")
    return folder / "room.yaml"


def test_a_sound_room_has_no_fault_and_gets_its_pictures(clip, tmp_path):
    assert "No fault found" in headpose("check", clip, "--out", tmp_path).stdout
    assert len(list(tmp_path.glob("*_floor.jpg"))) == 4
    blue, green, red = cv2.imread(str(tmp_path / "coverage.png"))[350, 350]
    assert green > max(blue, red)


def test_stills_are_not_taken_for_a_wrong_clock(clip):
    recording = open_recording(clip)
    stills = [replace(f, stamp_ns=60 * f.stamp_ns) for f in islice(recording.frames(), 12)]
    assert examine(replace(recording, frames=lambda: iter(stills)), seconds=30)[0].faults == []


def test_the_grid_passes_through_whole_metres():
    grid = floor_grid(np.zeros((480, 640, 3), np.uint8), CAMERAS[0])
    places = np.array([[-1, -1, 0], [-0.5, -0.5, 0]])
    (x, y), (between_x, between_y) = CAMERAS[0].project(places).round().astype(int)
    assert grid[y, x].tolist() == pytest.approx(GRID_COLOUR, abs=60)
    assert not grid[between_y, between_x].any()


def test_a_clock_300_ms_off_is_found_and_its_correction_restores_the_score(clip, tmp_path):
    late = CAMERAS[-1].name
    frames = (
        replace(f, stamp_ns=f.stamp_ns + 1000 * SECOND + 300_000_000 * (f.camera == late))
        for f in open_recording(clip).frames()
    )
    write_bag(tmp_path / "bag", CAMERAS, frames)
    (bag_fault,) = faults(tmp_path / "bag", out=tmp_path / "check")
    assert f'camera "{late}": its clock' in bag_fault
    (offset,) = re.findall(r"time_offset_s: [-\d.]+", bag_fault)
    assert float(offset.split()[1]) == pytest.approx(-0.3, abs=0.03)

    room = room_file(tmp_path, CAMERAS, f"    {offset}\n")
    headpose("run", tmp_path / "bag", "--room", room, "--out", tmp_path / "corrected")
    headpose("run", clip, "--out", tmp_path / "clean")
    corrected, clean = (scored(tmp_path / name, clip) for name in ("corrected", "clean"))
    assert corrected.found > 0.95
    assert corrected.yaw_error_deg == pytest.approx(clean.yaw_error_deg, abs=1)


def test_a_camera_whose_rays_miss_is_named(tmp_path):
    *others, last = CAMERAS
    turned = replace(last, placement=Placement.looking_at(last.position, np.array([0, 0, 0.0])))
    room = room_file(tmp_path, [*others, turned])
    (fault,) = faults(WALKERS, "--room", room, "--seconds", 6, out=tmp_path)
    assert f'camera "{last.name}": its rays miss' in fault


def test_millimetres_are_named_by_check_and_refused_by_run_and_the_nodes(clip, tmp_path):
    huge = [
        replace(c, placement=Placement(c.rotation, 1e3 * c.placement.translation)) for c in CAMERAS
    ]
    room = room_file(tmp_path, huge)
    assert "millimetres" in faults(clip, "--room", room, out=tmp_path)[0]
    assert "millimetres" in headpose("run", clip, "--room", room, succeeds=False).stderr
    with pytest.raises(InputError, match="millimetres"):
        room_nodes(read_room(room))


@pytest.fixture
def half_calibrated(clip, tmp_path):
    """A bag whose first camera has a `CameraInfo` of zeros."""
    blank = replace(CAMERAS[0], lens=Lens((640, 480), np.zeros((3, 3))))
    write_bag(tmp_path / "bag", [blank, *CAMERAS[1:]], islice(open_recording(clip).frames(), 8))
    return tmp_path / "bag"


def test_a_silent_topic_and_a_camera_info_of_zeros(half_calibrated, tmp_path):
    (tmp_path / "room.yaml").write_text("cameras: [northeast, southwest, door]")
    zeros, silent = faults(half_calibrated, "--room", tmp_path / "room.yaml", out=tmp_path)
    assert "/northeast/camera_info is all zeros" in zeros
    assert 'no images of camera "door" on door/image_raw' in silent


def test_init_writes_what_is_known_says_what_is_not_and_overwrites_nothing(
    half_calibrated, tmp_path
):
    said = headpose("init", half_calibrated, "--out", tmp_path / "room").stdout
    assert said.count("To do") == 1
    room = open_recording(half_calibrated, read_room(tmp_path / "room" / "room.yaml")).room
    assert room.feeds["northeast"].fov_deg == 70
    for camera in CAMERAS[1:]:
        found = room.cameras[camera.name].project(np.ones(3))
        assert found == pytest.approx(camera.project(np.ones(3)), abs=0.01)
    again = headpose("init", half_calibrated, "--out", tmp_path / "room", succeeds=False)
    assert "exists already" in again.stderr
