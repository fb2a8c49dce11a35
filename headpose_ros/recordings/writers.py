"""Writes frames as a recording: a folder of videos, or a ROS 2 bag."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from headpose_ros.geometry.camera import Camera
from headpose_ros.messages.ros_fields import COMPRESSED_SUFFIX, info_topic, optical_frame
from headpose_ros.messages.tf_tree import STATIC_TOPIC
from headpose_ros.observations import Frame
from headpose_ros.recordings.bag_writer import BagWriter
from headpose_ros.recordings.video import VideoWriter
from headpose_ros.room.calibration import CALIBRATION_FILE, write_calibration
from headpose_ros.room.feeds import ros_name
from headpose_ros.room.room import ROOM_FRAME


def write_videos(
    folder: Path, cameras: Sequence[Camera], frames: Iterable[Frame], crf: int = 23
) -> None:
    folder.mkdir(exist_ok=True)
    write_calibration(folder / CALIBRATION_FILE, cameras)
    with ExitStack() as stack:
        writers = {
            c.name: stack.enter_context(closing(VideoWriter(folder / f"{c.name}.mp4", crf)))
            for c in cameras
        }
        for frame in frames:
            writers[frame.camera].write(frame.image, frame.stamp_ns)


def write_bag(
    folder: Path,
    cameras: Sequence[Camera],
    frames: Iterable[Frame],
    storage: str = "mcap",
    compressed: bool = True,
) -> None:
    with closing(BagWriter(folder, storage)) as bag:
        write_cameras(bag, cameras, frames, compressed)


def write_cameras(
    bag: BagWriter, cameras: Sequence[Camera], frames: Iterable[Frame], compressed: bool = True
) -> None:
    """Writes images, `CameraInfo` and `/tf_static`, as `ros2 bag record` would in a room."""
    by_name = {camera.name: camera for camera in cameras}
    for index, frame in enumerate(frames):
        if index == 0:
            poses = {optical_frame(c.name): bag.build.camera_pose(c) for c in cameras}
            bag.write_transforms(STATIC_TOPIC, frame.stamp_ns, ROOM_FRAME, poses)
        _write_frame(bag, by_name[frame.camera], frame, compressed)


def _write_frame(bag: BagWriter, camera: Camera, frame: Frame, compressed: bool) -> None:
    topic = f"/{ros_name(camera.name)}/image_raw"
    header = bag.build.header(frame.stamp_ns, optical_frame(camera.name))
    bag.write_message(info_topic(topic), frame.stamp_ns, bag.build.camera_info(camera.lens, header))
    if compressed:
        topic, image = topic + COMPRESSED_SUFFIX, bag.build.jpeg(frame.image, header)
    else:
        image = bag.build.image(frame.image, header)
    bag.write_message(topic, frame.stamp_ns, image)
