"""One and the same movement, in every form in which motion capture is stored."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation
from support import FIRST_NS, ROOT, corner_cameras

from headpose_ros.errors import InputError
from headpose_ros.messages.tf_tree import MAX_HEAD_FRAMES, TfTree
from headpose_ros.mocap.reading import read_bodies
from headpose_ros.mocap.registration import read_fixed_parts
from headpose_ros.recordings.recorded_tf import RecordedTf
from headpose_ros.room.room import Room
from headpose_ros.room.targets import Target

TIMES_S = np.arange(30) / 20
STAMPS_NS = [FIRST_NS + round(time_s * 1e9) for time_s in TIMES_S]
PLACES = np.column_stack([TIMES_S, np.full(30, 1.6), 1 - TIMES_S / 2])
TURNS = Rotation.from_rotvec(np.array([0.3, 0.9, -0.5]) + np.outer(TIMES_S, [0.2, 1, 0.1]))
DEFINITIONS = {
    "mocap4r2_msgs/msg/Marker": "int8 id_type\nint32 marker_index\nstring marker_name\n"
    "geometry_msgs/Point translation",
    "mocap4r2_msgs/msg/RigidBody": "string rigid_body_name\nMarker[] markers\n"
    "geometry_msgs/Pose pose",
    "mocap4r2_msgs/msg/RigidBodies": "std_msgs/Header header\nuint32 frame_number\n"
    "RigidBody[] rigidbodies",
    **{
        f"headpose_ros/msg/{name}": (ROOT / "msg" / f"{name}.msg").read_text()
        for name in ("HeadPose", "HeadPoses")
    },
}
TYPES = get_typestore(Stores.ROS2_JAZZY)
for kind, definition in DEFINITIONS.items():
    TYPES.register(get_types_from_msg(definition, kind))


def assert_is_the_movement(body, kept=slice(None)):
    assert body.positions == pytest.approx(PLACES[kept], abs=1e-6)
    assert (Rotation.from_quat(body.quaternions) * TURNS[kept].inv()).magnitude().max() < 1e-5


def motive_text(rotation_type="Quaternion", unit="Meters", scale=1):
    if rotation_type == "Quaternion":
        axes, turns = "XYZW", TURNS.as_quat()
    else:
        in_order = TURNS.as_euler(rotation_type, degrees=True)
        axes, turns = "XYZ", in_order[:, [rotation_type.index(axis) for axis in "XYZ"]]
    columns = [("", "", "", "", "Frame"), ("Type", "Name", "ID", "", "Time (Seconds)")]
    for name in ("head_1", "Cap 2"):
        columns += [("Rigid Body", name, "7A", "Rotation", axis) for axis in axes]
        columns += [("Rigid Body", name, "7A", "Position", axis) for axis in "XYZ"]
        columns += [("Rigid Body", name, "7A", "Mean Marker Error", "")]
        for kind in ("Rigid Body Marker", "Marker"):
            columns += [(kind, f"{name}:Marker1", '"1:2"', "Position", axis) for axis in "XYZ"]
    settings = f"Take Notes,,Rotation Type,{rotation_type},Length Units,{unit}"
    lines = [f"Format Version,1.23,{settings},Coordinate Space,Global", ""]
    lines += map(",".join, zip(*columns, strict=True))
    for frame, time_s in enumerate(TIMES_S):
        cells = [f"{value:.6f}" for value in (*turns[frame], *scale * PLACES[frame], *range(7))]
        second = cells if frame < 20 else [""] * len(cells)
        lines.append(",".join([str(frame), f"{time_s:.6f}", *cells, *second]))
    return "\r\n".join(lines)


def bodies_in(tmp_path, text, names=None):
    (tmp_path / "take.csv").write_bytes(text.encode())
    return read_bodies(tmp_path / "take.csv", names)


@pytest.mark.parametrize(
    "text",
    [
        motive_text(),
        motive_text("XYZ", "Millimeters", 1000),
        motive_text("ZXY", "Centimeters", 100),
        motive_text().replace(",", ";").replace(".", ","),
    ],
    ids=["quaternion", "xyz", "zxy", "saved by a spreadsheet"],
)
def test_motives_export(tmp_path, text):
    bodies = bodies_in(tmp_path, text)
    assert list(bodies) == ["head_1", "Cap 2"]
    assert_is_the_movement(bodies["head_1"])
    assert_is_the_movement(bodies["Cap 2"], slice(20))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Meters", "Inches", 'Length Units "inches"'),
        ("Rigid Body,", "Bone,", "holds no rigid bodies"),
        ("Cap 2", "head_1", 'two rigid bodies are called "head_1"'),
        ("Quaternion", "XYZ", "needs just the columns"),
        ("\n0,0.000000", "\n0,soon", "line 8: time is 'soon'"),
    ],
)
def test_an_export_that_cannot_be_read_says_why(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        bodies_in(tmp_path, motive_text().replace(old, new))


def plain_text(*spellings):
    table = np.column_stack([TIMES_S, PLACES, TURNS.as_quat()])
    lines = [
        ",".join([spellings[number % len(spellings)], *map(str, values)])
        for number, values in enumerate(table)
    ]
    return "\n".join(["person,time_s,x_m,y_m,z_m,qx,qy,qz,qw", *lines, ""])


def test_a_body_is_one_in_any_letter_case(tmp_path):
    bodies = bodies_in(tmp_path, plain_text("Cap_A", "cap_a", "CAP_A"), ["cap_a"])
    assert_is_the_movement(bodies["Cap_A"])
    (tmp_path / "given.yaml").write_text("Mountings: {CAP_A: {Forward: [0, 0, 2]}}")
    assert read_fixed_parts(tmp_path / "given.yaml", bodies).mountings["Cap_A"].forward[2] == 1


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("Total,21,21,48,19,4,17,-5,20", "line 32: .*sums up the others"),
        ("Yhteensä,21,21,48,19,4,17,-5,20", "line 32: .*give a unit quaternion"),
        ("a,1750000000,1,1,1,0,0,0,1", r"from 0\.0 to 1750000000\.0"),
    ],
)
def test_a_row_that_is_no_pose_is_refused(tmp_path, last, message):
    with pytest.raises(InputError, match=message):
        bodies_in(tmp_path, plain_text("a") + last)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mountings: {a: {forward: [1, 0, 0]}, A: {forward: [0, 1, 0]}}", "a mounting already"),
        ("mountings: {a: {forward: [1, 0, 0], ears_m: [0, -100, 0]}}", "give it in metres"),
        ("mountings: {b: {forward: [1, 0, 0]}}", "name one of: a"),
        ("transform: {translation_m: [0, 0, 0], quaternion: [0,7, 0,7]}", "write fractions as"),
    ],
)
def test_a_slip_in_what_is_given_is_refused(tmp_path, text, message):
    (tmp_path / "given.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_fixed_parts(tmp_path / "given.yaml", ["a"])


def new(kind, *values):
    return TYPES.types[kind.replace("/", "/msg/")](*values)


def header(step, frame):
    stamp = new("builtin_interfaces/Time", *divmod(STAMPS_NS[step], 10**9))
    return new("std_msgs/Header", stamp, frame)


def pose(step, shift=0.0):
    turn = new("geometry_msgs/Quaternion", *TURNS[step].as_quat())
    return new("geometry_msgs/Pose", new("geometry_msgs/Point", *PLACES[step] + shift), turn)


def tf(step, parent, child, shift=0.0):
    place = new("geometry_msgs/Vector3", *PLACES[step] + shift)
    transform = new("geometry_msgs/Transform", place, pose(step).orientation)
    link = new("geometry_msgs/TransformStamped", header(step, parent), child, transform)
    return "/tf", new("tf2_msgs/TFMessage", [link])


def odometry(step, shift=0.0):
    zero = new("geometry_msgs/Vector3", 0, 0, 0)
    twist = new("geometry_msgs/Twist", zero, zero)
    moving = new("geometry_msgs/TwistWithCovariance", twist, np.zeros(36))
    placed = new("geometry_msgs/PoseWithCovariance", pose(step, shift), np.zeros(36))
    return "/cap/odom", new("nav_msgs/Odometry", header(step, "odom"), "cap", placed, moving)


def rigid_bodies(step):
    bodies = [new("mocap4r2_msgs/RigidBody", name, [], pose(step)) for name in ("head_1", "2")]
    return "/rigid_bodies", new("mocap4r2_msgs/RigidBodies", header(step, "map"), step, bodies)


def own_heads(step, with_poses=True):
    """As the nodes publish persons 0 and 1. The recorder misses the first poses."""
    at_rest, angles = new("geometry_msgs/Vector3", 0.0, 0.0, 0.0), [0.0] * 6
    fields = (pose(step, 0.5), np.zeros(9), at_rest, *angles, np.zeros(360, np.float32), [])
    heads = [new("headpose_ros/HeadPose", person, *fields) for person in (0, 1)]
    if with_poses and step > 2:
        yield "/head_poses", new("headpose_ros/HeadPoses", header(step, "room"), heads)
    yield from (tf(step, "room", f"head_{person}", 0.5) for person in (0, 1))


def bag_of(path, messages_at):
    with Writer(path / "bag", version=8) as writer:
        topics = {}
        for step, stamp_ns in enumerate(STAMPS_NS):
            for topic, message in messages_at(step):
                kind = message.__msgtype__
                if topic not in topics:
                    topics[topic] = writer.add_connection(topic, kind, typestore=TYPES)
                writer.write(topics[topic], stamp_ns, TYPES.serialize_cdr(message, kind))
    return path / "bag"


BAGS = {
    "odometry": (lambda n: [odometry(n)], ["cap/odom"]),
    "rigid bodies, and a robot": (lambda n: [rigid_bodies(n), odometry(n, 1)], ["head_1", "2"]),
    "tf, and a robot": (lambda n: [tf(n, "world", "cap"), odometry(n, 1)], ["cap"]),
    "named as ours": (lambda n: [tf(n, "room", "head_1")], ["head_1"]),
    "beside ours": (lambda n: [*own_heads(n), tf(n, "room", "cap")], ["cap"]),
    "named as ours, beside them": (lambda n: [*own_heads(n), tf(n, "map", "head_1")], ["head_1"]),
    "beside ours, without poses": (lambda n: [*own_heads(n, False), tf(n, "map", "cap")], ["cap"]),
}


@pytest.mark.parametrize("case", BAGS)
def test_the_bodies_of_a_bag(tmp_path, case):
    messages_at, names = BAGS[case]
    bodies = read_bodies(bag_of(tmp_path, messages_at), None)
    assert list(bodies) == names
    for body in bodies.values():
        assert_is_the_movement(body)


def test_rigid_bodies_in_a_bag_without_definitions(tmp_path):
    bag = bag_of(tmp_path, lambda step: [rigid_bodies(step)])
    with closing(sqlite3.connect(bag / "bag.db3")) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version=3")
    assert_is_the_movement(read_bodies(bag, None)["2"])


def test_bodies_may_be_named_from_any_source(tmp_path):
    bag = bag_of(tmp_path, lambda step: [tf(step, "world", "wheel", 1), odometry(step)])
    assert_is_the_movement(read_bodies(bag, ["/cap/odom"])["cap/odom"])


def test_our_own_heads_are_no_motion_capture(tmp_path):
    with pytest.raises(InputError, match="holds no poses"):
        read_bodies(bag_of(tmp_path, own_heads), None)


def test_a_target_follows_the_users_frame_and_not_our_head_of_that_name(tmp_path):
    bag = bag_of(tmp_path, lambda step: [tf(step, "room", "head_1"), *own_heads(step)])
    room = Room(Room.of(corner_cameras()).feeds, targets=(Target("robot", frame="head_1"),))
    frames = RecordedTf(bag, room)
    assert frames.at(STAMPS_NS[10])["head_1"] == pytest.approx(PLACES[10])


def test_a_tree_forgets_old_heads_but_not_the_one_that_is_a_target():
    tree, count = TfTree(), 2 * MAX_HEAD_FRAMES
    for person in range(count):
        tree.add(tf(0, "room", f"head_{person}")[1])
        if person == 1:
            assert tree.connects("head_1", "room")
    known = tree.positions([f"head_{person}" for person in range(count)], "room")
    assert len(known) == MAX_HEAD_FRAMES + 1
    assert "head_1" in known
