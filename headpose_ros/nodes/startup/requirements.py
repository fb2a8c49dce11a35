"""Refuses, before anything starts, a ROS on which the nodes cannot keep their promises."""

import os

import rclpy
from rclpy.subscription import Subscription

from headpose_ros.errors import InputError

CONFINABLE_MIDDLEWARES = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
"""Those that obey ROS_AUTOMATIC_DISCOVERY_RANGE."""


def require_message_info() -> None:
    """Refuses Humble and older, whose rclpy does not tell a callback when its message arrived."""
    if not hasattr(Subscription, "CallbackType"):
        raise InputError(
            f"ROS 2 {os.environ.get('ROS_DISTRO', 'Humble').title()} is too old for the nodes; "
            "source Jazzy or later, or run `pip install .` in a shell with no ROS sourced, which "
            "brings Jazzy"
        )


def require_confinable_middleware() -> None:
    middleware = rclpy.get_rmw_implementation_identifier()
    if middleware not in CONFINABLE_MIDDLEWARES:
        raise InputError(
            f"{middleware} cannot be kept to this machine; set "
            "RMW_IMPLEMENTATION=rmw_fastrtps_cpp, or let a replay use the network with --network "
            "or network:=true"
        )
