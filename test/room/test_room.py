import shutil

import numpy as np
import pytest
from support import ROOT

from headpose_ros.errors import InputError
from headpose_ros.files.text import yaml_of
from headpose_ros.geometry.lens import Lens
from headpose_ros.nodes.plumbing.feed_parameters import PARAMETERS, feed_of, parameters_of
from headpose_ros.nodes.startup.graph import room_nodes
from headpose_ros.room.calibration import read_calibration, read_feeds, write_calibration
from headpose_ros.room.camera_info import read_lens, write_lens
from headpose_ros.room.feeds import Feed, ros_name
from headpose_ros.room.room import Room
from headpose_ros.room.room_file import read_room, write_room
from headpose_ros.room.space import bounds_of
from headpose_ros.settings import Settings


@pytest.fixture
def room_of(tmp_path):
    def write(text):
        shutil.copy(ROOT / "config" / "calibration.toml", tmp_path)
        (tmp_path / "room.yaml").write_text(text)
        return read_room(tmp_path / "room.yaml")

    return write


def test_the_example_room_has_four_cameras_and_eleven_nodes():
    room = read_room(ROOT / "config" / "room.yaml")
    assert len(room.cameras) == 4
    assert len(room_nodes(room)) == 11
    assert len(room_nodes(room.with_cameras(["northeast"]), fusion=False)) == 2


def test_the_examples_commented_settings_are_the_defaults(room_of):
    text = (ROOT / "config" / "room.yaml").read_text()
    for name in ("estimator", "rule", "alignment", "smoothing", "localise", "remember_s", "device"):
        assert f"# {name}:" in text
        text = text.replace(f"# {name}:", f"{name}:")
    assert room_of(text).settings.model_dump() == Settings().model_dump()


def test_bounds_reach_fusion_and_survive_a_session(room_of, tmp_path):
    room = room_of("cameras: [southwest]\nBounds: {X: [3, -3], z: [0, 2.5]}")
    assert room.bounds.entries() == {"x": [-3, 3], "z": [0, 2.5]}
    (fusion,) = (node for node in room_nodes(room) if node.kind == "fusion")
    assert bounds_of(yaml_of(fusion.parameters["bounds"], ""), "") == room.bounds
    write_room(tmp_path, room)
    assert read_room(tmp_path / "room.yaml").bounds == room.bounds


@pytest.mark.parametrize(
    ("bounds", "cause"), [("[0, 1]", "two ends of each axis"), ("{x: [1, 1.1]}", "nobody fits")]
)
def test_bounds_that_cannot_be_meant_are_refused(room_of, bounds, cause):
    with pytest.raises(InputError, match=cause):
        room_of(f"cameras: [southwest]\nbounds: {bounds}")


def test_options_win_over_the_file(room_of):
    room = room_of("Cameras: [southwest]\nSmoothing: None\nalignment: finder")
    settings = room.with_settings({"alignment": "ellipse", "smoothing": None}).settings
    assert (settings.alignment, settings.smoothing) == ("ellipse", "none")


def test_a_preset_yields_to_settings_beside_it_but_not_to_earlier_ones(room_of):
    room = room_of("cameras: [southwest]\npreset: Classic\nestimator: ferns")
    assert (room.settings.estimator, room.settings.rule) == ("ferns", "confusion_sum")
    settings = room.with_settings({"preset": "classic", "smoothing": "none"}).settings
    assert (settings.estimator, settings.smoothing) == ("mlp+ferns", "none")


def test_live_nodes_refuse_to_look_ahead(room_of):
    with pytest.raises(InputError, match="only `headpose run`"):
        room_nodes(room_of("cameras: [southwest]\nsmoothing: lag"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cameras: [door]", 'camera "door" has no calibration; calibration.toml has: southwest'),
        (
            "cameras: [southwest]\nestimater: mlp",
            'unknown key "estimater"; did you mean "estimator"',
        ),
        ("cameras: {southwest: {topics: a}}", 'camera "southwest": unknown key "topics"'),
        ("cameras: {southwest: {topic: my camera}}", "topic is 'my camera'"),
        ("cameras: [southwest]\nrule: vote", "rule is 'vote'"),
        ("cameras: [southwest]\ncalibration: lost.toml", "lost.toml: No such file"),
        ("cameras: [southwest]\npreset: modern", "preset is 'modern'"),
        ("cameras: {southwest: {position: [1, 2, 3]}}", "position and look_at must both"),
        (
            "cameras: {southwest: {topic: a}, northeast: {topic: /a}}",
            "two cameras have the topic a",
        ),
        ("frame: map", "cameras is missing"),
        ("cameras: [a", "not valid YAML"),
        ("cameras: [southwest, southwest]", 'two cameras are called "southwest"'),
        ("cameras: {southwest: , Southwest: }", 'called "southwest" and "Southwest"'),
        ("cameras: [southwest]\nframe: a\nFrame: b", 'two keys are called "frame" and "Frame"'),
        ("cameras: [southwest, null]", "a camera has no name"),
        ("cameras: {southwest: {time_offset_s: yes}}", "time_offset_s is 'yes'"),
    ],
)
def test_mistakes_are_named(room_of, text, message):
    with pytest.raises(InputError, match=message):
        room_of(text)


def test_any_camera_name_becomes_a_ros_name():
    assert [ros_name(name) for name in ("door", "13", "left cam-2")] == [
        "door",
        "camera_13",
        "left_cam_2",
    ]


def test_a_typed_pose_and_a_drivers_lens_make_a_camera(room_of, tmp_path):
    lens = Lens((800, 600), Lens.ideal((800, 600), 300).matrix, np.array([0.1, 0, 0, 0]), True)
    write_lens(tmp_path / "door.yaml", "door", lens)
    entry = "{lens: door.yaml, position: [0, 0, 2], look_at: [2, 0, 2], roll_deg: 90}"
    door = room_of(f"cameras: [southwest, door: {entry}]").cameras["door"]
    # 45° above the axis is to the left for a camera turned clockwise, and f θ (1 + k θ²) away.
    away = 300 * np.pi / 4 * (1 + 0.1 * (np.pi / 4) ** 2)
    assert door.project(np.array([1, 0, 3]))[0] == pytest.approx([399.5 - away, 299.5])
    assert door.ray(np.array([399.5 - away, 299.5])) == pytest.approx([0.7071, 0, 0.7071], abs=1e-3)

    entry = entry.replace("{", "{topic: door/image_rect, ")
    rectified = room_of(f"cameras: [door: {entry}]").cameras["door"]
    assert rectified.project(np.array([1, 0, 3]))[0] == pytest.approx([99.5, 299.5])


def test_a_feed_survives_ros_parameters(room_of):
    text = "cameras: {southwest: {time_offset_s: -0.3, stamp: Arrival}, northeast: {fov_deg: 80}}"
    for feed in room_of(text).feeds.values():
        given = {name[2:]: value for name, value in parameters_of(feed, "c").items()}
        back = feed_of({name: about[0] for name, about in PARAMETERS.items()} | given, "test")
        assert (back.offset_ns, back.stamp) == (feed.offset_ns, feed.stamp)
        pixels = [f.with_size((640, 480)).camera.project(np.ones(3)) for f in (feed, back)]
        assert pixels[0] == pytest.approx(pixels[1])


def test_caliscopes_layout(tmp_path):
    (tmp_path / "array.toml").write_text("""
        [cameras.2]
        cam_id = 2
        size = [1280, 720]
        matrix = [[900.0, 0, 640], [0, 900, 360], [0, 0, 1]]
        distortions = [0, 0, 0, 0, 0]
        translation = [0, 1.5, 3]
        rotation = [[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]
    """)
    assert read_calibration(tmp_path / "array.toml")["cam_2"].position.tolist() == [0, -3, 1.5]


def test_a_calibration_made_on_a_table_can_be_raised(room_of):
    camera = room_of("cameras: [southwest]\norigin_height_m: 0.75").cameras["southwest"]
    assert camera.position == pytest.approx([-2.4, -3.4, 3.45])


def test_too_many_cameras_are_refused():
    with pytest.raises(InputError, match="33 cameras; a room can have 32"):
        Room({str(n): Feed(str(n), "topic") for n in range(33)})


def test_targets_are_points_rectangles_and_frames_and_survive_being_written(room_of, tmp_path):
    room = room_of(
        """
        cameras: {southwest: {stamp: arrival, topic: a/image_rect, rectified: false}}
        preset: classic
        head_positions: /tracker/heads
        targets:
          - lamp: {Point: [1, 2, 3]}
          - wall: {rectangle: [[0, 0, 1], [3, 4, 2]]}
          - table: {rectangle: [[0, 0, 1], [3, 4, 1]]}
          - desk: {rectangle: [[0, 0, 1], [1, 2, 2], [1, 0, 1], [0, 2, 2]]}
          - 7: {frame: /robot}
        """
    )
    write_room(tmp_path, room)
    for each in (room, read_room(tmp_path / "room.yaml")):
        lamp, wall, table, desk, robot = each.targets
        assert (lamp.corners.tolist(), robot.name, robot.frame) == ([[1, 2, 3]], "7", "robot")
        assert sorted(wall.corners.tolist()) == [[0, 0, 1], [0, 0, 2], [3, 4, 1], [3, 4, 2]]
        assert sorted(table.corners.tolist()) == [[0, 0, 1], [0, 4, 1], [3, 0, 1], [3, 4, 1]]
        assert desk.corners.mean(axis=0) == pytest.approx([0.5, 1, 1.5])
        assert each.head_positions == "/tracker/heads"
        feed = each.feeds["southwest"]
        assert (feed.stamp, feed.rectified, each.settings.rule) == (
            "arrival",
            False,
            "confusion_sum",
        )


@pytest.mark.parametrize(
    ("targets", "cause"),
    [
        ("[screen]", "give one of pixels, point, rectangle, polygon, camera and frame"),
        ("{a: {point: [1, 2, 3], frame: b}}", "give one of"),
        ("{a: {point: [1, 2]}}", 'target "a": point'),
        ("{a: {rectangle: [[0, 0, 0], [0, 0, 1]]}}", "not the corners of a rectangle"),
        ("{a: {rectangle: [[0, 0, 0], [1, 0, 0], [0, 0, 1], [1, 5, 1]]}}", "not the corners"),
        ("{a: {rectangle: []}}", "two opposite corners, or all four"),
        ("{Elsewhere: {frame: b}}", "cannot be called"),
        ("{person_1: {frame: b}}", "cannot be called"),
    ],
)
def test_a_bad_target_is_named(room_of, targets, cause):
    with pytest.raises(InputError, match=cause):
        room_of(f"cameras: [southwest]\ntargets: {targets}")


@pytest.mark.parametrize("form", ["[{}]", "{{{}}}"])
def test_names_stay_as_they_were_typed(tmp_path, form):
    names = ["08", "no", "1.10", "true", "1e3", "0x1f", "2024-01-01", "N"]
    (tmp_path / "room.yaml").write_text(f"frame: 07\ncameras: {form.format(', '.join(names))}")
    room = read_room(tmp_path / "room.yaml")
    assert (list(room.feeds), room.frame) == (names, "07")


def test_a_camera_is_found_in_another_letter_case(room_of):
    room = room_of("cameras: [SouthWest, northeast]").with_cameras(["SOUTHWEST"])
    assert room.cameras["SouthWest"].position == pytest.approx([-2.4, -3.4, 2.7])


@pytest.mark.parametrize("pose", ["", 'rotation = "null"\ntranslation = "null"'])
def test_a_camera_without_a_pose_gives_its_lens(room_of, tmp_path, pose):
    lens = "size = [64, 48]\nmatrix = [[90, 0, 32], [0, 90, 24], [0, 0, 1]]\ndistortions = []"
    text = (ROOT / "config" / "calibration.toml").read_text()
    (tmp_path / "more.toml").write_text(f"{text}\n[door]\n{lens}\n{pose}")
    entry = "door: {position: [0, 0, 2], look_at: [1, 0, 2]}"
    door = room_of(f"calibration: more.toml\ncameras: [southwest, {entry}]").cameras["door"]
    assert door.project(np.array([1, 0.1, 2]))[0] == pytest.approx([23, 24])

    write_calibration(tmp_path / "again.toml", read_feeds(tmp_path / "more.toml").values())
    assert (
        "no rotation and translation"
        in read_feeds(tmp_path / "again.toml")["door"].calibration_fault()
    )
    assert len(read_calibration(tmp_path / "again.toml")) == 4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("size =", "fish_eye = true\nsize =", 'did you mean "fisheye"'),
        ("size =", "fisheye = false\nFisheye = true\nsize =", "two keys are called"),
        ('"northeast"', '"SouthWest"', "two cameras are called"),
        ('"northeast"', "1.10", "put it in quotes"),
        ("translation", "shift", "translation is missing"),
        ("rotation = [", "rotation = [90, 0, 0]\nunused = [", "looks like degrees"),
    ],
)
def test_mistakes_in_a_calibration_are_named(tmp_path, old, new, message):
    text = (ROOT / "config" / "calibration.toml").read_text()
    (tmp_path / "typed.toml").write_text(text.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_calibration(tmp_path / "typed.toml")


def test_a_lens_file_has_a_region_binning_and_keys_in_any_case(tmp_path):
    lens = Lens((800, 600), Lens.ideal((801, 601), 300).matrix, np.array([0.1, 0, 0, 0]), True)
    write_lens(file := tmp_path / "door.yaml", "door", lens)
    region = "roi: {x_offset: 100, y_offset: 40, width: 400, height: 300, do_rectify: false}"
    file.write_text(f"{file.read_text().title()}binning_x: 2\nbinning_y: 2\n{region}")
    read = read_lens(file)
    assert (read.size, read.fisheye) == ((200, 150), True)
    assert read.matrix.tolist() == [[150, 0, 150], [0, 150, 130], [0, 0, 1]]
    file.write_text(file.read_text().replace("Distortion_Model", "distortion_modle"))
    with pytest.raises(InputError, match='did you mean "distortion_model"'):
        read_lens(file)
