"""head_poses and attention → the topics and frames of ROS4HRI (REP-155), once per room."""

from typing import Any

import cv2
import numpy as np
from hri_msgs.msg import Gaze, IdsList, NormalizedRegionOfInterest2D
from rclpy.publisher import Publisher
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from headpose_ros import msg
from headpose_ros.attention.tracker import MEMORY_NS
from headpose_ros.geometry.camera import ray_axes
from headpose_ros.geometry.head import HEAD_ASPECT, HEAD_HEIGHT_M
from headpose_ros.geometry.orientation import rotation_of
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.own_messages import poses_of
from headpose_ros.messages.ros_fields import optical_frame, stamp_of
from headpose_ros.messages.tf_tree import MOVING_TOPIC
from headpose_ros.nodes.outputs.hri_interactions import Interactions
from headpose_ros.nodes.outputs.hri_persons import Persons
from headpose_ros.nodes.plumbing.base import LATCHED, RELIABLE, StageNode
from headpose_ros.nodes.plumbing.live_camera import declare_cameras
from headpose_ros.nodes.plumbing.recent_images import RecentImages
from headpose_ros.observations import Correction, Corrections, HeadPose
from headpose_ros.room.feeds import ros_name
from headpose_ros.room.room import ROOM_FRAME
from headpose_ros.room.targets import person_of

CROPPED_PX = 128
NOSE_BRIDGE_M = np.array([0.095, 0, 0.02])
"""From between the ears, in the head's frame."""
TO_GAZE = Rotation.from_matrix([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
"""From a face's frame, with x out and z up, to that of its gaze, with z out and y down."""
FACE_CORNERS_M = HEAD_HEIGHT_M / 2 * np.array([[-HEAD_ASPECT, -1], [HEAD_ASPECT, 1]])


class Ros4hriNode(StageNode):
    """Publishes tracked faces with their regions, their frames, and who gazes at whom."""

    offers_lockstep = False

    def __init__(self, **options: Any) -> None:
        super().__init__("ros4hri", **options)
        self._frame = self.declare_room_frame()
        self._cameras = declare_cameras(self, self._frame.name or ROOM_FRAME, lambda _: None)
        self._robot = self.parameter("robot", "robot", "The target that is the robot itself.")
        namespace = self.get_namespace().strip("/")
        self._prefix = f"{ros_name(namespace)}_" if namespace else ""
        """All rooms share TF, so their ids have to differ."""
        self._humans = self.parameter(
            "humans", "humans", "Where its topics go. /humans is global."
        ).rstrip("/")
        self._images: dict[str, RecentImages] = {}
        self._crops: dict[str, Publisher] = {}
        self._tracked = self.create_publisher(IdsList, f"{self._humans}/faces/tracked", LATCHED)
        self._gazes = self.create_publisher(Gaze, f"{self._humans}/interactions/gazing", 100)
        self._tf = self.create_publisher(TFMessage, MOVING_TOPIC, RELIABLE)
        self._regions: dict[str, Publisher] = {}
        self._persons, self._corrections = Persons(self, self._humans), Corrections()
        self.listen(msg.HeadPoses, "head_poses", self._on_poses, RELIABLE, "all")
        self.subscribe(
            msg.Attention, "attention", lambda m, _: self.guarded(self._on_attention, m), RELIABLE
        )
        self._interactions = Interactions(self, self._humans)
        self.subscribe(
            msg.Groups, "groups", lambda m, _: self.guarded(self._on_groups, m), RELIABLE
        )
        self.follow_corrections(self._note_corrections)
        self.create_timer(1.0, self._end_if_silent)

    def running_message(self) -> str:
        where = self.resolve_topic_name(self._humans)
        hint = "" if where == "/humans" else "; libhri and pyhri need --humans /humans"
        return f"running: ROS4HRI is under {where}{hint}"

    def _face_id(self, person: int) -> str:
        return f"{self._prefix}f{person:04d}"

    def _note_corrections(self, corrections: Corrections) -> None:
        self._corrections = corrections

    def _on_poses(self, message: msg.HeadPoses) -> None:
        self._publish(message.header, {self._face_id(h.person): h for h in poses_of(message).heads})

    def _end_if_silent(self) -> None:
        if self.now_ns() - self.arrival_ns > MEMORY_NS:
            self._publish(header := RCLPY.header(self.now_ns(), self._frame.name), {})
            self._interactions.publish_engagement(header, {})

    def _publish(self, header: Header, faces: dict[str, HeadPose]) -> None:
        self.heads = len(faces)
        for face in self._regions.keys() - faces.keys():
            self.destroy_publisher(self._regions.pop(face))
            self.destroy_publisher(self._crops.pop(face))
        for face in faces.keys() - self._regions.keys():
            topic = f"{self._humans}/faces/{face}"
            self._regions[face] = self.passing_publisher(
                NormalizedRegionOfInterest2D, f"{topic}/roi", RELIABLE
            )
            self._crops[face] = self.passing_publisher(Image, f"{topic}/cropped", RELIABLE)
        self._tracked.publish(IdsList(header=header, ids=list(faces)))
        own = self._persons.publish(
            header, {face: f"{self._prefix}p{head.person:04d}" for face, head in faces.items()}
        )
        self._follow_demand()
        transforms = []
        for face, head in faces.items():
            turn = rotation_of(head.yaw, head.tilt, head.roll)
            origin = head.position + turn.apply(NOSE_BRIDGE_M)
            frames = {f"face_{face}": turn, f"gaze_{face}": turn * TO_GAZE}
            frames |= {f"person_{own[face]}": turn} if face in own else {}
            transforms += [
                RCLPY.transform(header, f, RCLPY.pose(origin, r)) for f, r in frames.items()
            ]
            if region := self._region(header, head):
                self._regions[face].publish(region)
                if self._crops[face].get_subscription_count():
                    self._publish_crop(face, head.face_camera, region)
        if transforms:
            self._tf.publish(TFMessage(transforms=transforms))

    def _follow_demand(self) -> None:
        is_wanted = any(crops.get_subscription_count() for crops in self._crops.values())
        for feed in (camera.feed for camera in self._cameras):
            if feed.name not in self._images:
                self._images[feed.name] = RecentImages(self, feed)
            self._images[feed.name].receive(is_wanted)

    def _publish_crop(self, face: str, camera: str, region: NormalizedRegionOfInterest2D) -> None:
        """Publishes a square around the region, so that the face keeps its shape."""
        if found := self._images[camera].nearest(stamp_of(region)):
            image, corners = found[1], [[region.xmin, region.ymin], [region.xmax, region.ymax]]
            start, end = np.multiply(corners, image.shape[1::-1])
            scale = CROPPED_PX / max(1, *(end - start))
            placing = np.column_stack(
                [scale * np.eye(2), CROPPED_PX / 2 - scale * (start + end) / 2]
            )
            crop = cv2.warpAffine(image, placing, (CROPPED_PX, CROPPED_PX))
            self._crops[face].publish(RCLPY.image(crop, region.header))

    def _region(self, header: Header, head: HeadPose) -> NormalizedRegionOfInterest2D | None:
        """Returns the head's box in the camera that has the best view of its face."""
        known = (c.feed for c in self._cameras if c.feed.name == head.face_camera)
        if not (feed := next(known, None)) or not feed.is_calibrated:
            return None
        camera = feed.corrected(self._corrections.cameras.get(feed.name, Correction())).camera
        sight = head.position - camera.position
        ends = head.position + FACE_CORNERS_M @ ray_axes(sight / np.linalg.norm(sight))[:2]
        (left, top), (right, bottom) = (
            np.sort(camera.project(ends) / camera.size, axis=0).clip(0, 1).tolist()
        )
        frame = feed.frame or f"{self.get_namespace()}/{optical_frame(feed.name)}".lstrip("/")
        return NormalizedRegionOfInterest2D(
            header=Header(stamp=header.stamp, frame_id=frame),
            xmin=left,
            ymin=top,
            xmax=right,
            ymax=bottom,
            c=1.0,
        )

    def _person_id(self, person: int) -> str:
        return self._persons.id_of(self._face_id(person))

    def _on_groups(self, message: msg.Groups) -> None:
        self._frame.require(message)
        groups = (list(filter(None, map(self._person_id, g.people))) for g in message.groups)
        self._interactions.publish_groups(message.header, groups)

    def _on_attention(self, message: msg.Attention) -> None:
        self._frame.require(message)
        robot = self._robot.casefold()
        are_looking = {
            person: head.target.casefold() == robot
            if robot in map(str.casefold, head.targets)
            else None
            for head in message.heads
            if (person := self._person_id(head.person))
        }
        self._interactions.publish_engagement(message.header, are_looking)
        for head in message.heads:
            sender, seen = self._person_id(head.person), person_of(head.target)
            receiver = "" if seen is None else self._person_id(seen)
            if sender and (receiver or are_looking[sender]):
                self._gazes.publish(Gaze(header=message.header, sender=sender, receiver=receiver))
