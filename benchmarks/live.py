"""Cameras at 15 fps through separate nodes, with the replay on the same machine."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import rclpy
from playwright.sync_api import Error as BrowserError
from playwright.sync_api import sync_playwright

from benchmarks.data import Data
from benchmarks.processes import HEADPOSE, memory_mb, quartered, started, while_running
from benchmarks.report import percent, publish
from benchmarks.speed import four_people
from headpose_ros import msg
from headpose_ros.evaluation.metrics import score
from headpose_ros.evaluation.references import compare_with
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.nodes.startup.graph import (
    STAY_ON_THIS_MACHINE,
    RecordOptions,
    ViewOptions,
    room_nodes,
)
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.run import RUN_FILE
from headpose_ros.results.stored import read_results
from headpose_ros.room.room_file import ROOM_FILE, write_room
from headpose_ros.simulation.film import Film

AIM = np.array([0, 0, 0.9])
PAGE = ViewOptions(port=18_731)
WHEN_IDLE = 'echo 19 > /proc/self/autogroup; exec chrt --idle 0 "$@"'
"""Linux shares the cores between sessions first, and the browser is one of its own."""


def measure(data: Data) -> None:
    os.environ.update(STAY_ON_THIS_MACHINE)
    rclpy.init(args=[])
    recording = four_people(data).recording
    runs = {
        "Four cameras": (recording, None),
        "The same, with the page open": (recording, PAGE),
        "Eight cameras": (_with_eight_cameras(data), None),
    }
    rows = [[name, *_delays(*run)] for name, run in runs.items()]
    publish("live", ["", "Frames processed", "Median delay", "95% within", "Largest node"], rows)
    publish(
        "overload",
        ["Instants a second", "Heads in each", "Median delay", "95% within"],
        [overloaded(recording)],
    )
    with tempfile.TemporaryDirectory() as folder:
        _session(recording, Path(folder) / "session", Path(folder) / "again")


def overloaded(recording: Recording) -> list[str]:
    """Gives `headpose up` a quarter of one core. The cameras, which the replay plays, have more."""
    listener, heard = rclpy.create_node("benchmark"), list[tuple[float, int]]()

    def on_poses(poses: msg.HeadPoses) -> None:
        heard.append(((time.time_ns() - stamp_of(poses)) / 1e6, len(poses.heads)))

    listener.create_subscription(msg.HeadPoses, "head_poses", on_poses, 100)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        write_room(Path(folder), recording.room)
        core = str(max(os.sched_getaffinity(0)))
        up = started("up", Path(folder) / ROOM_FILE, prefix=["setsid", "taskset", "-c", core])
        room = stack.enter_context(up)
        replay = stack.enter_context(started("replay", recording.path, "--wait"))
        for _ in while_running(replay, room, limit_s=300):
            if heard:
                break
            rclpy.spin_once(listener, timeout_sec=0.1)
        start_s = time.monotonic()
        with quartered(room.pid):
            for _ in while_running(replay, room, limit_s=300):
                rclpy.spin_once(listener, timeout_sec=0.1)
        seconds = time.monotonic() - start_s
    listener.destroy_node()
    delays_ms, heads = np.transpose(heard)
    delays = [f"{ms:.0f} ms" for ms in np.percentile(delays_ms, [50, 95])]
    return [f"{len(heard) / seconds:.1f}", f"{heads.mean():.2f} of 4", *delays]


def _with_eight_cameras(data: Data) -> Recording:
    """Returns the same film with a further camera in the middle of each wall."""

    def eight_cameras(film: Film) -> None:
        for one, other in list(pairwise(sorted(film.cameras, key=_bearing) * 2))[:4]:
            placement = Placement.looking_at((one.position + other.position) / 2, AIM)
            film.cameras.append(Camera(f"beside_{one.name}", one.lens, placement))

    return data.directed(data.scripts(4, seconds=30)[0], eight_cameras).recording


def _bearing(camera: Camera) -> float:
    return angles.azimuth(camera.position)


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


@contextmanager
def _browser(page: ViewOptions) -> Iterator[None]:
    """Keeps the page open. Chromium gets only idle time."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path="/bin/sh",
            ignore_default_args=True,
            args=[
                *("-c", WHEN_IDLE, "sh", "chromium", "--headless", "--no-sandbox"),
                *("--remote-debugging-pipe", "--disable-background-networking"),
            ],
        )
        tab = browser.new_page()
        for _ in range(60):
            with suppress(BrowserError):
                tab.goto(f"http://{page.host}:{page.port}")
                break
            time.sleep(1)
        tab.get_by_text("Unknown: no poses").wait_for(timeout=120_000)
        yield
        browser.close()


def _delays(recording: Recording, page: ViewOptions | None) -> list[str]:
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
        specs = room_nodes(recording.room, view=page)
        nodes = [stack.enter_context(started("node", s.kind, *s.ros_arguments())) for s in specs]
        if page:
            stack.enter_context(_browser(page))
        replay = stack.enter_context(started("replay", recording.path, "--wait"))
        for _ in while_running(replay, *nodes, limit_s=300):
            rclpy.spin_once(listener, timeout_sec=0.1)
        memory = max(memory_mb(node.pid) for node in nodes)
    delays = [f"{ms:.0f} ms" for ms in np.percentile(delays_ms, [50, 95])]
    listener.destroy_node()
    return [percent(len(frames) / (recording.length or 1)), *delays, f"{memory:.0f} MB"]
