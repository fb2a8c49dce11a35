"""Two rooms in one domain, whose nodes hear each other since nobody gave them namespaces."""

from ros_support import command_of
from support import FRAME_NS, corner_cameras, head_at, perfect_views

from headpose_ros import msg
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.own_messages import crops_message, poses_message, views_message
from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.nodes.startup.graph import RecordOptions, room_nodes
from headpose_ros.observations import HeadCrops, HeadPoses
from headpose_ros.recordings.bag import Bag
from headpose_ros.room.room import Room


def test_every_node_skips_and_names_the_other_room(probe, tmp_path):
    specs = room_nodes(Room.of(corner_cameras()), record=RecordOptions(tmp_path / "session"))
    specs = [spec for spec in specs if spec.name == spec.kind or spec.name == "a_pose_estimator"]
    nodes = [probe.host(*command_of(spec)) for spec in specs]
    create, sent_ns = probe.node.create_publisher, [0]
    crops, views = (
        create(msg.HeadCrops, "a/head_crops", 10),
        create(msg.HeadViews, "head_views", 64),
    )
    poses, events = create(msg.HeadPoses, "head_poses", 10), create(msg.Attention, "attention", 10)
    heard, status = probe.inbox(msg.HeadPoses, "head_poses"), probe.diagnostics()

    def publish():
        # On a busy machine, fusion would skip so far ahead that it loses the person.
        own_ns = [stamp_of(poses) for poses in heard if poses.header.frame_id == "room"]
        if own_ns and sent_ns[-1] - own_ns[-1] > 10 * FRAME_NS:
            return
        sent_ns.append(stamp_ns := sent_ns[-1] + FRAME_NS)
        for camera in corner_cameras():
            for frame, place in {"hall": [-1, -1, 1.6], "room": [1, 1, 1.6]}.items():
                views.publish(views_message(perfect_views(camera, stamp_ns, [(place, 0)]), frame))
        crops.publish(crops_message(HeadCrops(stamp_ns, corner_cameras()[0].viewpoint, ()), "hall"))
        poses.publish(poses_message(HeadPoses(stamp_ns, (head_at(9, [0, 0, 1], 0),)), "hall"))
        events.publish(msg.Attention(header=RCLPY.header(stamp_ns, "hall")))

    def own_heads():
        return [head for poses in heard if poses.header.frame_id == "room" for head in poses.heads]

    def all_name_it():
        return all('in the frame "hall"' in status[spec.name]["message"] for spec in specs)

    probe.until(lambda: all_name_it() and own_heads() and nodes[-1].heads, publish)
    assert 'camera "' in status["fusion"]["message"]
    assert {(head.person, round(head.pose.position.x)) for head in own_heads()} == {(0, 1)}
    probe.dismiss(nodes[-1])
    bag = Bag(tmp_path / "session")
    assert {message.content.header.frame_id for message in bag.messages(bag.types)} == {"room"}
