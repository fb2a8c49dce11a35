"""head_poses → markers, a PoseArray, TF and annotated images."""

from typing import Any

from geometry_msgs.msg import PoseArray
from visualization_msgs.msg import MarkerArray

from headpose_ros import msg
from headpose_ros.messages.builder import RCLPY
from headpose_ros.nodes.outputs import markers
from headpose_ros.nodes.outputs.annotated_camera import AnnotatedCamera
from headpose_ros.nodes.plumbing.base import LATCHED, RELIABLE, StageNode
from headpose_ros.nodes.plumbing.live_camera import declare_cameras
from headpose_ros.nodes.plumbing.transforms import Broadcaster
from headpose_ros.observations import Corrections
from headpose_ros.room.feeds import Feed
from headpose_ros.room.room import ROOM_FRAME


class VisualizerNode(StageNode):
    """Shows a room's cameras and heads in RViz and TF."""

    offers_lockstep = False

    def __init__(self, **options: Any) -> None:
        super().__init__("visualizer", **options)
        self._frame = self.declare_room_frame().name or ROOM_FRAME
        self._cameras = declare_cameras(self, self._frame, self._show_camera)
        self._views: list[AnnotatedCamera] = []
        self._frustums = self.create_publisher(MarkerArray, "camera_markers", LATCHED)
        self._markers = self.create_publisher(MarkerArray, "head_markers", RELIABLE)
        self._array = self.create_publisher(PoseArray, "head_pose_array", RELIABLE)
        self._tf = Broadcaster(self)
        self._shown: set[int] = set()
        self.listen(msg.HeadPoses, "head_poses", self._on_poses, RELIABLE, "newest")
        self._corrections = Corrections()
        self.follow_corrections(self._show_cameras)
        self.create_timer(0.5, self._follow_demand)

    def _show_camera(self, feed: Feed) -> None:
        self._views.append(AnnotatedCamera(self, feed))
        self._show_cameras(self._corrections)

    def _show_cameras(self, corrections: Corrections) -> None:
        self._corrections = corrections
        by_tf = {camera.feed.name for camera in self._cameras if camera.is_placed_by_tf}
        for view in self._views:
            view.correct(corrections)
            if view.camera.name not in by_tf:
                self._tf.add_camera(view.camera, self._frame)
        viewpoints = [view.camera.viewpoint for view in self._views]
        frustums = markers.camera_markers(viewpoints, RCLPY.header(0, self._frame))
        self._frustums.publish(MarkerArray(markers=frustums))

    def _follow_demand(self) -> None:
        for view in self._views:
            view.follow_demand()

    def _on_poses(self, poses: msg.HeadPoses) -> None:
        self.heads = len(poses.heads)
        self._array.publish(
            PoseArray(header=poses.header, poses=[head.pose for head in poses.heads])
        )
        self._tf.send_heads(poses)
        if self._markers.get_subscription_count():
            present = {head.person for head in poses.heads}
            gone = [
                m
                for person in self._shown - present
                for m in markers.deletions(person, poses.header)
            ]
            here = [m for head in poses.heads for m in markers.head_markers(head, poses.header)]
            self._markers.publish(MarkerArray(markers=gone + here))
            self._shown = present
        for view in self._views:
            view.show(poses)
