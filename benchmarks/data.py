"""The recordings that benchmarks measure on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from headpose_ros.files.output import staged
from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.recording import REFERENCE_FILE, Recording, open_recording
from headpose_ros.recordings.writers import write_videos
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.tables import read_rows
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.film import Film, Script
from headpose_ros.simulation.sensor import NOISE_LEVELS
from headpose_ros.training.sources import Sources

SEEDS = range(3)
STILLS_FPS = 0.25
WALKERS = Path(__file__).parents[1] / "test" / "walkers"


@dataclass(frozen=True)
class Take:
    """A recording with its reference."""

    recording: Recording
    changed_reference: list[PoseRow] | None = None

    @cached_property
    def reference(self) -> list[PoseRow]:
        if self.changed_reference is not None:
            return self.changed_reference
        path = self.recording.path / REFERENCE_FILE
        return list(read_rows(path)) if path.exists() else []

    def scaled(self, size: tuple[int, int]) -> "Take":
        def frames() -> Iterator[Frame]:
            for frame in self.recording.frames():
                image = cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA)
                yield replace(frame, image=image)

        room = self.recording.room
        room = room.with_feeds(feed.with_size(size) for feed in room.feeds.values())
        return Take(replace(self.recording, room=room, frames=frames))

    def filtered(self, keeps: Callable[[Frame], bool]) -> "Take":
        frames = self.recording.frames
        return Take(replace(self.recording, frames=lambda: filter(keeps, frames())), self.reference)

    def first(self, seconds: float) -> "Take":
        def frames() -> Iterator[Frame]:
            return takewhile(lambda f: f.stamp_ns < seconds * SECOND, self.recording.frames())

        early = [row for row in self.reference if row.time_s < seconds - 0.001]
        return Take(replace(self.recording, frames=frames), early)

    def looped(self, seconds: float, times: int) -> "Take":
        """Repeats a film of this length."""

        def frames() -> Iterator[Frame]:
            for turn in range(times):
                for frame in self.recording.frames():
                    yield replace(frame, stamp_ns=frame.stamp_ns + round(turn * seconds * SECOND))

        rows = [
            replace(row, time_s=row.time_s + turn * seconds)
            for turn in range(times)
            for row in self.reference
        ]
        return Take(replace(self.recording, frames=frames), rows)

    def darkened(self) -> "Take":
        """Returns it as filmed in a sixth of the light, with the sensor's noise unchanged."""

        def frames() -> Iterator[Frame]:
            cv2.setRNGSeed(0)
            for frame in self.recording.frames():
                noise = np.empty(frame.image.shape, np.int16)
                cv2.randn(noise, np.zeros(3), np.full(3, NOISE_LEVELS))
                dark = cv2.addWeighted(frame.image, 1 / 6, noise, 1, 0, dtype=cv2.CV_8U)
                yield replace(frame, image=dark)

        return Take(replace(self.recording, frames=frames), self.reference)


@dataclass(frozen=True)
class Data:
    """The folder of real data, and the cache of rendered films."""

    folder: Path
    cache: Path

    @property
    def sources(self) -> Sources:
        return Sources(self.folder, self.cache)

    def real(self, name: str) -> Take:
        return Take(open_recording(self.folder / "recordings" / name, fps=STILLS_FPS))

    def scripts(self, people: int, split: Split = "test", **options: Any) -> list[Script]:
        """Returns one per seed, of 60 s unless the options say otherwise."""
        avatars, panoramas = self.folder / "avatars", self.folder / "panoramas"
        return [Script(avatars, panoramas, split, people, seed=seed, **options) for seed in SEEDS]

    def simulated(self, people: int, split: Split = "test", **options: Any) -> list[Take]:
        return [self.filmed(script) for script in self.scripts(people, split, **options)]

    def filmed(self, script: Script) -> Take:
        return Take(open_recording(script.filmed_in(self.cache)))

    def blocky(self, take: Take) -> Take:
        """Returns a film again after H.264 at CRF 44."""
        folder = self.cache / f"blocky_{take.recording.path.name}_{len(take.reference)}"
        if not folder.exists():
            with staged(folder) as stage:
                cameras = take.recording.room.calibrated_cameras
                write_videos(stage, cameras, take.recording.frames(), crf=44)
        return Take(open_recording(folder), take.reference)

    def directed(self, script: Script, direct: Callable[[Film], None]) -> Take:
        """Returns the film of `script` after `direct` has changed it."""
        folder = (
            self.cache / f"{direct.__name__}_{script.split}_{script.seconds:g}s_seed{script.seed}"
        )
        if not (folder / REFERENCE_FILE).exists():
            film = Film(script)
            direct(film)
            film.save(folder)
        return Take(open_recording(folder))
