"""What `headpose run` costs as a whole, beside one call of WHENet, and how that grows."""

import os
import tempfile
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.data import Data, Take
from benchmarks.processes import timed
from benchmarks.report import publish
from benchmarks.stages import extract, fuse
from benchmarks.whenet import Whenet
from headpose_ros.estimation.estimator import PoseEstimator
from headpose_ros.estimation.ferns.estimator import load_ensemble
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.camera import Camera
from headpose_ros.models import SHIPPED, Models
from headpose_ros.observations import SECOND, Estimate, HeadView, HeadViews, Sighting
from headpose_ros.settings import Estimator, Settings

DEFAULT = Settings()
START_S = 1.0
"""A run of this length is the start-up, and is taken off."""
REPEATS = 3
FUSED_INSTANTS = 60


class Stopwatch:
    """Adds up CPU time by name."""

    def __init__(self) -> None:
        self.ms: dict[str, float] = defaultdict(float)

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        start = time.process_time()
        yield
        self.ms[name] += 1000 * (time.process_time() - start)


class Cost(NamedTuple):
    """Holds the CPU time of a camera frame, and how the run used the machine."""

    whole_ms: float
    decoding_ms: float
    peer_ms: float
    cores: float


def four_people(data: Data) -> Take:
    return data.filmed(data.scripts(4, seconds=30)[0])


def measure(data: Data) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    _fern_size()  # before anything else has loaded them
    take, whenet = four_people(data), Whenet(data)
    large = data.filmed(data.scripts(4, seconds=10, width=1440)[0])
    runs: dict[str, tuple[Take, float | None, list[str]]] = {
        "640×480, four people": (take, None, []),
        "The same, `classic`": (take, None, ["--preset", "classic"]),
        "The same room, empty": (data.filmed(data.scripts(0, seconds=30)[0]), None, []),
        "The first 10 s, 640×480": (take, 10, []),
        "The first 10 s, 1440×1080": (large, None, []),
        "`dim_lab`": (data.real("dim_lab"), None, []),
    }
    rows = []
    for name, run in runs.items():
        cost = Cost(*np.median([frame_cost(whenet, *run) for _ in range(REPEATS)], axis=0))
        times = [f"{ms:.1f} ms" for ms in (cost.whole_ms, cost.decoding_ms, cost.peer_ms)]
        rows.append([name, *times, f"{cost.whole_ms / cost.peer_ms:.2f}", f"{cost.cores:.2f}"])
    header = ["Recording", "Per frame", "Of which decoding", "WHENet", "Ratio", "Cores busy"]
    publish("cost", header, rows)
    _start_up(take)
    _estimators(take, whenet)
    _growth()


def frame_cost(whenet: Whenet, take: Take, end_s: float | None, options: list[str]) -> Cost:
    watch, before_ms, frames = Stopwatch(), whenet.call_ms(30), []
    with tempfile.TemporaryDirectory() as folder:
        command = ["run", take.recording.path, "--out", folder, *options]
        start = timed(*command, "--end", START_S)
        whole = timed(*command, *(["--end", end_s] if end_s else []))
    for name, span_s in {"start": START_S, "whole": end_s}.items():
        with watch.timing(name):
            frames.append(sum(1 for _ in take.recording.between(0, span_s).frames()))
    count, cpu_s = frames[1] - frames[0], whole.cpu_s - start.cpu_s
    return Cost(
        whole_ms=1000 * cpu_s / count,
        decoding_ms=(watch.ms["whole"] - watch.ms["start"]) / count,
        peer_ms=(before_ms + whenet.call_ms(30)) / 2,
        cores=cpu_s / (whole.wall_s - start.wall_s),
    )


def _start_up(take: Take) -> None:
    with tempfile.TemporaryDirectory() as name:
        (camera := Path(name) / "still" / "camera").mkdir(parents=True)
        cv2.imwrite(str(camera / "0.jpg"), next(take.recording.frames()).image)
        commands: list[list[object]] = [
            ["--help"],
            ["run", camera.parent, "--fps", 1, "--out", name],
        ]
        times = [median(timed(*command).wall_s for _ in range(7)) for command in commands]
    publish(
        "start_up", ["`headpose --help`", "`run` on one still"], [[f"{s:.2f} s" for s in times]]
    )


def _fern_size() -> None:
    tracemalloc.start()
    load_ensemble(Models())
    sizes = [(SHIPPED / "ferns.npz").stat().st_size, *tracemalloc.get_traced_memory()]
    tracemalloc.stop()
    row = [f"{size / 1e6:.1f} MB" for size in sizes]
    publish("fern_size", ["On disk", "In memory", "While loading"], [row])


def _estimators(take: Take, whenet: Whenet) -> None:
    crops, watch, rows = extract(take, DEFAULT)[:600], Stopwatch(), []
    for estimator in (Estimator.CNN, Estimator.MLP, Estimator.FERNS):
        stages = {
            c: PoseEstimator(Settings(estimator=estimator)) for c in take.recording.room.feeds
        }
        with watch.timing(estimator):
            for frame in crops:
                stages[frame.viewpoint.camera].views(frame.heads)
        ms = watch.ms[estimator] / sum(len(frame.heads) for frame in crops)
        rows.append([f"`{estimator}`", f"{ms:.2f} ms", f"1/{whenet.call_ms() / ms:.0f}"])
    publish("estimators", ["Estimator", "Per head", "Of a WHENet call"], rows)


def _growth() -> None:
    rows = [
        [people, *(f"{_fusion_ms(cameras, people) / people:.2f} ms" for cameras in (4, 8, 16))]
        for people in (1, 4, 20)
    ]
    publish("growth", ["People", "4 cameras", "8 cameras", "16 cameras"], rows)


def _fusion_ms(cameras: int, people: int) -> float:
    """Times fusion per camera frame, on exact views from a ring of cameras."""
    places = [np.array([index % 4 - 1.5, index // 4 - 2.0, 1.6]) for index in range(people)]
    ring = [5 * angles.direction(turn, 0.55) for turn in circular.centres(cameras) + 0.1]
    viewpoints = [
        Camera.looking_at(str(n), position, np.zeros(3), (640, 480), 300).viewpoint
        for n, position in enumerate(ring)
    ]
    estimates = (Estimate("cnn", 0, 1, circular.bump(0.0, 0.3), tilt=0),)
    views = []
    for instant in range(FUSED_INSTANTS):
        for viewpoint in viewpoints:
            offsets = places - viewpoint.position
            heads = tuple(
                HeadView(Sighting(track, offsets[track] / distance, 0.23 / distance, 1), estimates)
                for track, distance in enumerate(np.linalg.norm(offsets, axis=1))
            )
            views.append(HeadViews(instant * SECOND // 15, viewpoint, heads))
    watch = Stopwatch()
    with watch.timing("Fuse"):
        fuse(views, DEFAULT)
    return watch.ms["Fuse"] / len(views)
