"""Four cameras at 15 fps through eleven separate nodes, with the replay on the same machine."""

import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import rclpy

from benchmarks.data import Data
from benchmarks.processes import HEADPOSE, memory_mb, started, while_running
from benchmarks.report import percent, publish
from benchmarks.speed import four_people
from headpose_ros import msg
from headpose_ros.evaluation.metrics import score
from headpose_ros.evaluation.references import compare_with
from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.nodes.graph import STAY_ON_THIS_MACHINE, RecordOptions, room_nodes
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.run import RUN_FILE
from headpose_ros.results.stored import read_results


def measure(data: Data) -> None:
    os.environ.update(STAY_ON_THIS_MACHINE)
    _delays(four_people(data).recording)
    with tempfile.TemporaryDirectory() as folder:
        _session(four_people(data).recording, Path(folder) / "session", Path(folder) / "again")


def _session(recording: Recording, session: Path, again: Path) -> None:
    """Records a live session with its images, and runs it again from those."""
    specs = room_nodes(recording.room, record=RecordOptions(session, images=True))
    with ExitStack() as stack:
        nodes = [stack.enter_context(started("node", s.kind, *s.ros_arguments())) for s in specs]
        for _ in while_running(*nodes, limit_s=60):
            if (session / RUN_FILE).exists():
                break
            time.sleep(1)
        subprocess.run(
            [*HEADPOSE, "replay", str(recording.path), "--wait"], check=True, timeout=300
        )
    subprocess.run([*HEADPOSE, "run", str(session), "--out", str(again)], check=True)
    scores = (score(compare_with(read_results(run), recording.path)) for run in (session, again))
    row = [f"{s.yaw_error_deg:.2f}° ({s.found:.1%})" for s in scores]
    publish("session", ["Recorded live", "Run again from its images"], [row])


def _delays(recording: Recording) -> None:
    rclpy.init(args=[])
    listener = rclpy.create_node("benchmark")
    frames: list[int] = []
    delays_ms: list[float] = []

    def on_poses(poses: msg.HeadPoses) -> None:
        delays_ms.append((listener.get_clock().now().nanoseconds - stamp_of(poses)) / 1e6)

    listener.create_subscription(msg.HeadPoses, "head_poses", on_poses, 100)
    listener.create_subscription(
        msg.HeadViews, "head_views", lambda raw: frames.append(len(raw)), 100, raw=True
    )
    with ExitStack() as stack:
        commands = [["node", n.kind, *n.ros_arguments()] for n in room_nodes(recording.room)]
        commands.append(["replay", str(recording.path), "--wait"])
        *nodes, replay = (stack.enter_context(started(*c)) for c in commands)
        for _ in while_running(replay, *nodes, limit_s=300):
            rclpy.spin_once(listener, timeout_sec=0.1)
        memory = max(memory_mb(node.pid) for node in nodes)
    delays = [f"{ms:.0f} ms" for ms in np.percentile(delays_ms, [50, 95])]
    row = [percent(len(frames) / (recording.length or 1)), *delays, f"{memory:.0f} MB"]
    publish("live", ["Frames processed", "Median delay", "95% within", "Largest node"], [row])
