"""Motion capture in a bag: topics of poses, mocap4r2's rigid bodies, TF, or odometry."""

from collections.abc import Iterator
from typing import Any

from scipy.spatial.transform import Rotation

from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.messages.tf_tree import STATIC_TOPIC, TfTree
from headpose_ros.mocap.samples import Sample
from headpose_ros.observations import SECOND
from headpose_ros.recordings.bag import Bag
from headpose_ros.recordings.foreign_tf import foreign_transforms

POSE_TYPES = ("geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/TransformStamped")
BODIES_TYPES = ("mocap4r2_msgs/msg/RigidBodies", "mocap_msgs/msg/RigidBodies")
ODOMETRY_TYPES = ("nav_msgs/msg/Odometry", "geometry_msgs/msg/PoseWithCovarianceStamped")


def bag_sources(bag: Bag) -> list[Iterator[Sample]]:
    """Returns the likeliest first, as drivers publish several, and odometry may be a robot's."""
    return [
        _of_topics(bag, POSE_TYPES),
        _of_rigid_bodies(bag),
        _of_tf(bag),
        _of_topics(bag, ODOMETRY_TYPES),
    ]


def _of_topics(bag: Bag, kinds: tuple[str, ...]) -> Iterator[Sample]:
    for message in bag.messages(bag.topics_of(*kinds)):
        content = message.content
        if hasattr(content, "transform"):
            place, turn = content.transform.translation, content.transform.rotation
        else:
            pose = getattr(content.pose, "pose", content.pose)  # beside a covariance, or alone
            place, turn = pose.position, pose.orientation
        yield _sample(message.topic, content, message.arrival_ns, place, turn)


def _of_rigid_bodies(bag: Bag) -> Iterator[Sample]:
    topics = bag.topics_of(*BODIES_TYPES)
    for message in bag.messages(topics):
        prefix = f"{message.topic}/" if len(topics) > 1 else ""
        for number, body in enumerate(message.content.rigidbodies):
            name, pose = prefix + (body.rigid_body_name or str(number)), body.pose
            yield _sample(
                name, message.content, message.arrival_ns, pose.position, pose.orientation
            )


def _of_tf(bag: Bag) -> Iterator[Sample]:
    tree = TfTree()
    for message in bag.messages([STATIC_TOPIC]):
        tree.add(message.content)
    for arrival_ns, transform in foreign_transforms(bag):
        if tree.add_transform(transform):
            root, pose = tree.in_root(transform.child_frame_id)
            turn = Rotation.from_matrix(pose[:3, :3]).as_quat()
            values = [_time_s(transform, arrival_ns), *pose[:3, 3], *turn]
            yield Sample(transform.child_frame_id.strip("/"), root, values)


def _sample(name: str, stamped: Any, arrival_ns: int, place: Any, turn: Any) -> Sample:
    values = [place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w]
    frame = stamped.header.frame_id.lstrip("/")
    return Sample(name.strip("/"), frame, [_time_s(stamped, arrival_ns), *values])


def _time_s(stamped: Any, arrival_ns: int) -> float:
    return (stamp_of(stamped) or arrival_ns) / SECOND
