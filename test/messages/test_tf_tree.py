from types import SimpleNamespace

import pytest

from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.tf_tree import TfTree
from headpose_ros.observations import SECOND


def robot_at(time_s):
    shift, turn = SimpleNamespace(x=time_s, y=0, z=0), SimpleNamespace(x=0, y=0, z=0, w=1)
    return SimpleNamespace(
        header=RCLPY.header(time_s * SECOND, "room"),
        child_frame_id="robot",
        transform=SimpleNamespace(translation=shift, rotation=turn),
    )


@pytest.mark.parametrize(("pose_s", "x"), [(101.5, 101), (200, 103), (1, 103)])
def test_a_target_is_where_it_was_at_the_poses_stamp_unless_its_clock_is_another(pose_s, x):
    tree = TfTree()
    tree.hold(SimpleNamespace(transforms=list(map(robot_at, range(100, 104)))))
    tree.advance(round(pose_s * SECOND))
    assert tree.positions(["robot"], "room")["robot"][0] == x
