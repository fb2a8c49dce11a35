"""The system on a recording: ros2 launch headpose_ros replay.launch.py recording:=PATH"""

from headpose_ros.nodes.launching import description
from headpose_ros.nodes.startup.launch_arguments import REPLAY_ARGUMENTS
from headpose_ros.nodes.startup.launch_plan import replay_processes
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return description(REPLAY_ARGUMENTS, replay_processes)
