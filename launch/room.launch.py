"""The live system: ros2 launch headpose_ros room.launch.py room:=room.yaml"""

from headpose_ros.nodes.launch_arguments import ROOM_ARGUMENTS
from headpose_ros.nodes.launch_plan import room_processes
from headpose_ros.nodes.launching import description
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return description(ROOM_ARGUMENTS, room_processes)
