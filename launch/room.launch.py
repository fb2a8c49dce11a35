"""The live system: ros2 launch headpose_ros room.launch.py room:=room.yaml"""

from headpose_ros.nodes.launching import description
from headpose_ros.nodes.startup.launch_arguments import ROOM_ARGUMENTS
from headpose_ros.nodes.startup.launch_plan import room_processes
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return description(ROOM_ARGUMENTS, room_processes)
