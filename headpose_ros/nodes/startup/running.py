"""Runs nodes in this process until they finish or are interrupted."""

import os
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from headpose_ros.errors import InputError
from headpose_ros.nodes.plumbing.shared_memory import claim_segments, remove_orphaned_segments
from headpose_ros.nodes.plumbing.transport import shared_memory_for_images
from headpose_ros.nodes.startup.graph import NodeSpec, room_nodes
from headpose_ros.nodes.startup.requirements import (
    require_confinable_middleware,
    require_message_info,
)

if TYPE_CHECKING:
    from headpose_ros.calibration.verdict import Health
    from headpose_ros.nodes.replay import Playback
    from headpose_ros.recordings.recording import Recording
    from headpose_ros.results.folder import ResultFolder

HANDLED_BY_RCLPY = (signal.SIGINT, signal.SIGTERM)
EXTRACTOR_NICENESS = 5
"""Where the processor is short, finishing an image comes before starting the next."""
NODE_CLASSES = {
    "camera": "CameraNode",
    "head_extractor": "HeadExtractorNode",
    "pose_estimator": "PoseEstimatorNode",
    "fusion": "FusionNode",
    "attention": "AttentionNode",
    "visualizer": "VisualizerNode",
    "viewer": "ViewerNode",
    "ros4hri": "Ros4hriNode",
    "recorder": "RecorderNode",
}


def node_class(kind: str) -> type[Node]:
    """Imports only what one node needs, since a room runs a dozen such processes."""
    if kind not in NODE_CLASSES:
        raise InputError(f'no node "{kind}"; the nodes are {", ".join(NODE_CLASSES)}')
    found: type[Node] = getattr(import_module(f"headpose_ros.nodes.{kind}"), NODE_CLASSES[kind])
    return found


def make_node(kind: str, **options: Any) -> Node:
    return node_class(kind)(**options)


@contextmanager
def ros(arguments: Sequence[str] = (), quiet: bool = True) -> Iterator[SingleThreadedExecutor]:
    """Runs ROS for the block, which a signal ends: quietly, where that is the usual way to stop."""
    require_message_info()
    remove_orphaned_segments()
    # rclpy ends the spinning. An exception too could tear a message that is being written.
    usual = {number: signal.signal(number, lambda *_: None) for number in HANDLED_BY_RCLPY}
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        usual[signal.SIGHUP] = signal.signal(
            signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGINT)
        )
    rclpy.init(args=["headpose", *arguments])
    executor = SingleThreadedExecutor()
    executor.create_task(claim_segments)  # they come with the first node
    try:
        yield executor
        if not rclpy.ok():
            raise KeyboardInterrupt
    except (KeyboardInterrupt, Exception) as error:
        # A signal in the middle of a call to ROS comes out as any kind of error.
        if rclpy.ok() or isinstance(error, InputError):
            raise
        if not quiet:
            raise KeyboardInterrupt from None
    finally:
        was_interrupted = not rclpy.ok()
        for node in executor.get_nodes():
            node.destroy_node()
        rclpy.try_shutdown()
        remove_orphaned_segments()
        # Launch repeats the terminal's signal, which must not spoil a clean exit.
        for number, handler in usual.items():
            signal.signal(number, signal.SIG_IGN if was_interrupted else handler)


def add_nodes(executor: SingleThreadedExecutor, specs: Sequence[NodeSpec]) -> None:
    for spec in specs:
        os.environ.update(spec.secrets)
        executor.add_node(make_node(spec.kind, cli_args=spec.ros_arguments()))


def run_node(kind: str, arguments: Sequence[str]) -> None:
    with ros(arguments) as executor:
        executor.add_node(make_node(kind))
        if kind == "head_extractor":
            os.nice(EXTRACTOR_NICENESS)
        executor.spin()


def run_replay(
    recording: "Recording",
    playback: "Playback",
    out: "ResultFolder | None",
    arguments: Sequence[str] = (),
    with_nodes: bool = False,
) -> "tuple[Path, Health] | None":
    """Plays a recording. With `out`, returns the folder and the health of what came back."""
    from headpose_ros.nodes.replay import ReplayNode

    room, is_local = recording.room, not playback.network
    if is_local:
        require_confinable_middleware()
    with (
        shared_memory_for_images(room.feeds.values(), is_local),
        ros(arguments, quiet=not out) as executor,
    ):
        specs = room_nodes(room.without_sources(), lockstep=playback.lockstep) if with_nodes else []
        add_nodes(executor, [spec for spec in specs if spec.kind != "visualizer"])
        executor.add_node(replay := ReplayNode(recording, playback))
        if out:
            return replay.save(out)
        deque(replay.rows(), maxlen=0)
    return None
