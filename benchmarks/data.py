"""The recordings that benchmarks measure on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2

from headpose_ros.observations import Frame
from headpose_ros.recordings.recording import REFERENCE_FILE, Recording, open_recording
from headpose_ros.results.tables import PoseRow, read_rows
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.film import Film, Script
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
        return read_rows(path) if path.exists() else []

    def scaled(self, size: tuple[int, int]) -> "Take":
        def frames() -> Iterator[Frame]:
            for frame in self.recording.frames():
                image = cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA)
                yield replace(frame, image=image)

        room = self.recording.room
        room = room.with_feeds(feed.with_size(size) for feed in room.feeds.values())
        return Take(replace(self.recording, room=room, frames=frames))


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

    def directed(self, script: Script, direct: Callable[[Film], None]) -> Take:
        """Returns the film of `script` after `direct` has changed it."""
        folder = self.cache / f"{direct.__name__}_{script.seconds:g}s_seed{script.seed}"
        if not (folder / REFERENCE_FILE).exists():
            film = Film(script)
            direct(film)
            film.save(folder)
        return Take(open_recording(folder))
