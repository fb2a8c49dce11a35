"""A camera's calibration, completed from what its driver publishes."""

import time

import numpy as np
import pytest
from rclpy.parameter import Parameter
from ros_support import PATIENCE_S
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest
from support import corner_cameras
from tf2_msgs.msg import TFMessage

from headpose_ros.geometry.camera import Placement
from headpose_ros.messages.builder import RCLPY
from headpose_ros.nodes.plumbing.base import LATCHED, StageNode
from headpose_ros.nodes.plumbing.feed_parameters import parameters_of
from headpose_ros.nodes.plumbing.live_camera import LiveCamera
from headpose_ros.nodes.startup.running import ros
from headpose_ros.room.camera_info import info_fields
from headpose_ros.room.feeds import Feed

CAMERA, POINT = corner_cameras()[0], np.array([0.4, -0.3, 1.5])
TURN = Rotation.from_rotvec([0.03, -0.08, 0.02]).as_matrix()
RECTIFICATION = Placement(TURN, np.zeros(3))


@pytest.mark.parametrize(
    "feed",
    [
        Feed("a", "a/image_raw"),
        Feed("a", "a/image_rect", rectified=True),
        Feed.of(CAMERA),
        Feed("a", "a/image_rect", CAMERA.lens, rectified=True, rectification=RECTIFICATION),
    ],
)
def test_a_cropped_camera_whose_info_has_no_frame(feed):
    fields = info_fields(CAMERA.lens) | {"d": [0.0] * 5, "r": TURN.ravel()}
    info = CameraInfo(roi=RegionOfInterest(x_offset=80, y_offset=60, width=64, height=48), **fields)
    image = RCLPY.image(np.zeros((48, 64, 3), np.uint8), RCLPY.header(1, "eye"))
    placed = RCLPY.pose(CAMERA.position, Rotation.from_matrix(CAMERA.rotation.T))
    parameters = [Parameter(k, value=v) for k, v in parameters_of(feed, "camera").items()]
    with ros() as executor:
        executor.add_node(node := StageNode("listener", parameter_overrides=parameters))
        ready = []
        camera = LiveCamera(node, "camera", "room", ready.append)
        frames = TFMessage(transforms=[RCLPY.transform(RCLPY.header(0, "room"), "eye", placed)])
        node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(frames)
        infos = node.create_publisher(CameraInfo, "a/camera_info", 1)
        images = node.create_publisher(Image, feed.topic, 1)
        node.create_timer(0.05, lambda: (infos.publish(info), images.publish(image)))
        deadline = time.monotonic() + PATIENCE_S
        while not ready or infos.get_subscription_count():
            assert time.monotonic() < deadline, camera.waiting_for()
            executor.spin_once(0.1)
    optical = CAMERA.rotation @ (POINT - CAMERA.position)
    expected = CAMERA.lens.project(TURN @ optical if feed.rectified else optical) - [80, 60]
    assert len(ready) == 1
    assert camera.feed.camera.project(POINT) == pytest.approx(expected)
