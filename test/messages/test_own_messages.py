from dataclasses import replace

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from scipy.spatial.transform import Rotation
from support import corner_cameras, head_at, perfect_views

from headpose_ros.errors import InputError
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.orientation import crown_of
from headpose_ros.messages import own_messages
from headpose_ros.observations import HeadPose, HeadPoses

CAMERA = corner_cameras()[0]
STAMP_NS = 1_800_000_000_123_456_789
VIEWS = perfect_views(CAMERA, STAMP_NS, [([0, 0, 1.6], -2.0), ([1, 0, 1.6], 1.0)], faces_only=True)


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


def test_views_survive_the_wire():
    views = own_messages.views_of(sent(own_messages.views_message(VIEWS, "room")))
    (front,), (rear,) = (view.estimates for view in views.heads)
    assert views.stamp_ns == STAMP_NS
    assert views.viewpoint.rotation == pytest.approx(CAMERA.rotation)
    assert front.posterior == pytest.approx(VIEWS.heads[0].estimates[0].posterior, abs=1e-8)
    assert rear.posterior is None


def test_appearance_and_velocity_survive_the_wire():
    appearance = np.arange(20.0).reshape(5, 4)
    appearance[4] = np.nan
    view = VIEWS.heads[0]
    view = replace(view, sighting=replace(view.sighting, appearance=appearance, still_s=2.5))
    message = sent(own_messages.views_message(replace(VIEWS, heads=(view,)), "room"))
    sighting = own_messages.views_of(message).heads[0].sighting
    assert sighting.appearance == pytest.approx(appearance, nan_ok=True)
    assert sighting.still_s == 2.5
    head = replace(head_at(0, [0, 0, 1], 0), velocity=np.array([0.5, -1, 0]))
    message = sent(own_messages.poses_message(HeadPoses(0, (head,)), "room"))
    assert own_messages.poses_of(message).heads[0].velocity.tolist() == [0.5, -1, 0]


def test_nan_is_refused():
    message = own_messages.views_message(VIEWS, "room")
    message.heads[0].sighting.ray.x = float("nan")
    with pytest.raises(InputError, match="NaN"):
        own_messages.views_of(message)


@pytest.mark.parametrize(("tilt", "roll"), [(0.4, -0.7), (0.4, np.nan), (np.nan, np.nan)])
def test_a_pose_has_x_out_of_the_face_and_z_out_of_the_crown(tilt, roll):
    head = HeadPose(1, np.ones(3), np.eye(3), 2.0, 0.1, tilt, circular.uniform(), ("a",), roll)
    message = sent(own_messages.poses_message(HeadPoses(0, (head,)), "room"))
    turn = message.heads[0].pose.orientation
    nose, _, crown = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix().T
    assert nose == pytest.approx(angles.direction(2.0, np.nan_to_num(tilt)))
    assert crown == pytest.approx(crown_of(2.0, *np.nan_to_num([tilt, roll])))
    assert own_messages.poses_of(message).heads[0].roll == pytest.approx(roll, nan_ok=True)
