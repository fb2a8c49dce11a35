"""Whether the nodes' memory stays flat over a long run with people coming and going."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import rclpy

from benchmarks.data import WALKERS, Data, Take
from benchmarks.processes import memory_mb, started, while_running
from benchmarks.report import publish
from headpose_ros import msg
from headpose_ros.nodes.startup.graph import STAY_ON_THIS_MACHINE
from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.recording import Recording, open_recording
from headpose_ros.recordings.writers import write_videos

CAMERAS = ["southwest", "southeast"]
INSTANTS, WARM_UP = 50_000, 5_000
VISIT_S, EMPTY_S = 2, 4


def measure(_: Data) -> None:
    os.environ.update(STAY_ON_THIS_MACHINE)
    rclpy.init(args=[])
    listener, visits, memory = rclpy.create_node("benchmark"), list[int](), []
    present = set[int]()
    small = Take(open_recording(WALKERS, cameras=CAMERAS)).scaled((320, 240)).recording
    with tempfile.TemporaryDirectory() as folder:
        write_videos(Path(folder), small.room.calibrated_cameras, _visit(small))
        room = Path(folder) / "room.yaml"
        room.write_text(f"cameras: {CAMERAS}")
        replaying = started("replay", folder, "--loop", "--lockstep")
        with started("up", room) as nodes, replaying as replay:

            def on_poses(poses: msg.HeadPoses) -> None:
                people = {head.person for head in poses.heads}
                visits.extend(people - present)
                present.clear()
                present.update(people)
                memory.append(memory_mb(nodes.pid, "RssAnon"))

            listener.create_subscription(msg.HeadPoses, "head_poses", on_poses, 100)
            for _step in while_running(replay, nodes, limit_s=7200):
                rclpy.spin_once(listener, timeout_sec=1)
                if len(memory) >= INSTANTS:
                    break
    warm, end = memory[WARM_UP], memory[-1]
    row = [len(memory), len(visits), f"{warm:.1f} MB", f"{end:.1f} MB", f"{end / warm - 1:+.1%}"]
    publish(
        "soak", ["Frames a camera", "Visits", f"After {WARM_UP}", "At the end", "Growth"], [row]
    )


def _visit(recording: Recording) -> Iterator[Frame]:
    """Shows people for a while, and then the empty room: the median of its images."""
    frames = list(recording.frames())
    empty = {
        camera: np.median([f.image for f in frames[::7] if f.camera == camera], 0).astype(np.uint8)
        for camera in CAMERAS
    }
    for index, frame in enumerate(frames):
        if frame.stamp_ns < VISIT_S * SECOND:
            yield frame
        elif frame.stamp_ns < (VISIT_S + EMPTY_S) * SECOND:
            yield replace(frame, image=empty[frame.camera] | np.uint8(index // 2 % 2))  # not frozen
