"""CPU time and memory, beside one call of WHENet."""

import os
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.data import Data, Take
from benchmarks.processes import memory_mb
from benchmarks.report import publish
from benchmarks.stages import estimate, extract, fuse
from benchmarks.whenet import Whenet
from headpose_ros.attention.tracker import AttentionTracker
from headpose_ros.estimation.estimator import PoseEstimator
from headpose_ros.estimation.ferns.estimator import load_ensemble
from headpose_ros.extraction.extractor import HeadExtractor
from headpose_ros.fusion.fuser import Fuser
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.camera import Camera
from headpose_ros.models import SHIPPED, Models
from headpose_ros.observations import SECOND, Estimate, HeadView, HeadViews, Sighting
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recording import open_recording
from headpose_ros.settings import Estimator, Preset, Settings
from headpose_ros.simulation.meeting import TARGETS

DEFAULT = Settings()
STAGES = ("Decode", "Extract", "Estimate", "Fuse")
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


def four_people(data: Data) -> Take:
    return data.filmed(data.scripts(4, seconds=30)[0])


def measure(data: Data) -> None:
    _fern_size()
    take, whenet = four_people(data), Whenet(data)
    rows = []
    for name, settings in {
        "Default": DEFAULT,
        "`classic`": Settings(preset=Preset.CLASSIC),
    }.items():
        before, (*stages, attention) = whenet.call_ms(), frame_cost(take, settings)
        peer = (before + whenet.call_ms()) / 2
        times = [f"{ms:.2f} ms" for ms in (*stages, sum(stages), peer)]
        rows.append([name, *times, f"{sum(stages) / peer:.2f}", f"{attention:.2f} ms"])
    publish("cost", ["Settings", *STAGES, "Total", "One WHENet call", "Ratio", "Attention"], rows)
    _estimators(take, whenet)
    _growth(data)
    _offline(take)


def frame_cost(take: Take, settings: Settings) -> list[float]:
    """Milliseconds per camera frame in each of the `STAGES`, and then for attention."""
    feeds, watch = take.recording.room.feeds, Stopwatch()
    extractors = {name: HeadExtractor(feed, settings) for name, feed in feeds.items()}
    estimators = {name: PoseEstimator(settings) for name in feeds}
    fuser, attention = Fuser(settings), AttentionTracker(TARGETS)
    instants = []
    frames, count = take.recording.frames(), take.recording.length or 0
    for _ in range(count):
        with watch.timing("Decode"):
            frame = next(frames)
        with watch.timing("Extract"):
            crops = extractors[frame.camera].extract(frame)
        with watch.timing("Estimate"):
            views = estimators[frame.camera].estimate(crops)
        with watch.timing("Fuse"):
            instants += fuser.add(views)
    with watch.timing("Attend"):
        for poses in instants:
            attention.add(poses)
    return [watch.ms[stage] / count for stage in (*STAGES, "Attend")]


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
        with watch.timing(estimator):
            estimate(crops, Settings(estimator=estimator))
        ms = watch.ms[estimator] / sum(len(frame.heads) for frame in crops)
        rows.append([f"`{estimator}`", f"{ms:.2f} ms", f"1/{whenet.call_ms() / ms:.0f}"])
    publish("estimators", ["Estimator", "Per head", "Of a WHENet call"], rows)


def _growth(data: Data) -> None:
    rows = []
    for people in (1, 4, 20):
        take = data.filmed(data.scripts(people, seconds=4, cameras=2)[0])
        _, extraction, estimation, *_ = frame_cost(take, DEFAULT)
        fusion = [_fusion_ms(cameras, people) for cameras in (4, 8, 16)]
        rows.append(
            [people, *(f"{ms / people:.2f} ms" for ms in (extraction + estimation, *fusion))]
        )
    header = ["People", "Extract and estimate", "Fuse 4 cameras", "Fuse 8", "Fuse 16"]
    publish("growth", header, rows)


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


def _offline(take: Take) -> None:
    rows = []
    for frames in ((take.recording.length or 0) // share for share in (10, 1)):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            rows.append(fresh.submit(_run_offline, take.recording.path, frames).result())
    publish("offline", ["Frames", "Frames a second", "Cores used", "Peak memory"], rows)


def _run_offline(path: Path, frames: int) -> list[str]:
    recording = open_recording(path)
    pipeline = Pipeline(recording.room)
    start, cpu_start = time.monotonic(), time.process_time()
    for _ in pipeline.run(islice(recording.frames(), frames)):
        pass
    seconds, cpu = time.monotonic() - start, time.process_time() - cpu_start
    memory = memory_mb(os.getpid())
    return [str(frames), f"{frames / seconds:.0f}", f"{cpu / seconds:.1f}", f"{memory:.0f} MB"]
