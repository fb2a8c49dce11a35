"""An example to copy: four USB cameras through usb_cam, named as in config/room.yaml."""

from launch_ros.actions import Node

from headpose_ros.nodes.launching import image_transport
from headpose_ros.nodes.startup.launch_plan import usb_cam_arguments
from headpose_ros.room.feeds import ros_name
from launch import LaunchDescription

# /dev/video* changes between boots. A path under by-path names the socket: ls /dev/v4l/by-path
DEVICES = {
    "southwest": "/dev/v4l/by-path/pci-0000:00:14.0-usb-0:1:1.0-video-index0",
    "southeast": "/dev/v4l/by-path/pci-0000:00:14.0-usb-0:2:1.0-video-index0",
    "northwest": "/dev/v4l/by-path/pci-0000:00:14.0-usb-0:3:1.0-video-index0",
    "northeast": "/dev/v4l/by-path/pci-0000:00:14.0-usb-0:4:1.0-video-index0",
}
SETTINGS = {
    "image_width": 640,
    "image_height": 480,
    "framerate": 15.0,
    "pixel_format": "mjpeg2rgb",  # uncompressed, several cameras overfill one USB bus
    "autofocus": False,  # focusing changes the lens that you calibrated
    "autoexposure": False,  # or the frame rate falls in dim light
    "exposure": 200,
}


def generate_launch_description() -> LaunchDescription:
    cameras = [
        Node(
            package="usb_cam",
            executable="usb_cam_node_exe",
            namespace=ros_name(name),
            ros_arguments=usb_cam_arguments(name, device, SETTINGS),
            additional_env=image_transport(),
            respawn=True,
            respawn_delay=2.0,
        )
        for name, device in DEVICES.items()
    ]
    return LaunchDescription(cameras)
