"""Whether runs judge themselves rightly: sound recordings pass, and spoiled ones are refused."""

import heapq
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.data import Data
from benchmarks.report import percent, publish
from headpose_ros.calibration.verdict import Health
from headpose_ros.geometry.camera import Placement
from headpose_ros.observations import SECOND, Frame
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recording import Recording, open_recording

REAL = ("dim_lab", "studio_turn", "lab_four_people", "desk", "lab_empty")
SIMULATED: dict[str, dict[str, int]] = {
    "nobody": {"people": 0},
    "16 people": {"people": 16},
    "1 person, 2 cameras": {"people": 1, "cameras": 2},
    "4 people, 8 cameras": {"people": 4, "cameras": 8, "fps": 5},
    "4 people at 320×240": {"people": 4, "width": 320},
    "4 people at 1 fps": {"people": 4, "fps": 1},
}
SECONDS = 12


def measure(data: Data) -> None:
    sound = {f"`{name}`": data.real(name).recording for name in REAL}
    for name, options in SIMULATED.items():
        script = replace(data.scripts(0, seconds=SECONDS)[0], **options)  # type: ignore[arg-type]
        sound[f"Simulated, {name}"] = data.filmed(script).recording
    videos = sorted(p for p in (data.folder / "videos").iterdir() if p.suffix in (".mp4", ".avi"))
    sound |= {f"`{path.stem}`, one camera": open_recording(path) for path in videos}
    rows = [[name, *_figures(_health(recording))] for name, recording in sound.items()]
    publish("health", ["Recording", "Verdict", "Rays meet", "Miss by"], rows)

    names = [name for name in sound if name.strip("`") in REAL[:-1]]
    rows = [
        [fault, *(_finding(_health(spoil(sound[name])), cause) for name in names)]
        for fault, (spoil, cause) in FAULTS.items()
    ]
    publish("health_faults", ["Spoiled by", *names], rows)


def _health(recording: Recording) -> Health:
    pipeline = Pipeline(recording.room)
    deque(pipeline.run(recording.frames()), maxlen=0)
    return pipeline.health()


def _figures(health: Health) -> list[str]:
    """Returns the verdict, and the figures of the worst camera."""
    shares = [c.met_share for c in health.cameras.values() if c.met_share is not None]
    misses = [c.miss_m for c in health.cameras.values() if c.miss_m is not None]
    verdict = "Refused" if health.faults else "Warning" if health.warnings else "Passes"
    miss = f"{100 * max(misses):.0f} cm" if misses else "n/a"
    return [verdict, percent(min(shares, default=np.nan)), miss]


def _finding(health: Health, cause: str) -> str:
    if not health.faults:
        return "Passes"
    return "Named" if any(cause in fault for fault in health.faults) else "Refused"


def _with_frames(recording: Recording, change: Callable[[Frame, int], Frame]) -> Recording:
    """Applies `change` to each frame and the number of its camera."""
    cameras = list(recording.room.feeds)

    def frames() -> Iterator[Frame]:
        return (change(frame, cameras.index(frame.camera)) for frame in recording.frames())

    return replace(recording, frames=frames)


def _with_placements(recording: Recording, change: Callable[[Placement], Placement]) -> Recording:
    feeds = (
        replace(f, placement=change(f.camera.placement)) for f in recording.room.feeds.values()
    )
    return replace(recording, room=recording.room.with_feeds(feeds))


def swapped(recording: Recording) -> Recording:
    first, second, *others = recording.room.feeds
    names = [second, first, *others]
    return _with_frames(recording, lambda frame, number: replace(frame, camera=names[number]))


def mirrored(recording: Recording) -> Recording:
    def flip(frame: Frame, number: int) -> Frame:
        return replace(frame, image=frame.image[:, ::-1].copy()) if number == 0 else frame

    return _with_frames(recording, flip)


def turned(recording: Recording) -> Recording:
    def turn(placement: Placement) -> Placement:
        rotation = Rotation.from_euler("y", 2, degrees=True).as_matrix() @ placement.rotation
        return Placement(rotation, -rotation @ placement.position)

    return _with_placements(recording, turn)


def in_feet(recording: Recording) -> Recording:
    return _with_placements(recording, lambda p: Placement(p.rotation, p.translation / 0.3048))


def late(recording: Recording) -> Recording:
    first, *others = recording.room.feeds

    def frames() -> Iterator[Frame]:
        early = (frame for frame in recording.frames() if frame.camera == first)
        moved = (replace(f, stamp_ns=f.stamp_ns - 4 * SECOND) for f in early)
        rest = (frame for frame in recording.frames() if frame.camera in others)
        return iter(
            heapq.merge((f for f in moved if f.stamp_ns >= 0), rest, key=lambda f: f.stamp_ns)
        )

    return replace(recording, frames=frames)


FAULTS: dict[str, tuple[Callable[[Recording], Recording], str]] = {
    "Two names swapped": (swapped, "swapped"),
    "One camera mirrored": (mirrored, "mirrored"),
    "Each camera panned by 2°": (turned, "rays miss"),
    "A calibration in feet": (in_feet, "feet"),
    "One video 4 s late": (late, "clock"),
}
