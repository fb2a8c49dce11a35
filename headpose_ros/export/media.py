"""The videos that annotations can be laid over."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from headpose_ros.errors import InputError
from headpose_ros.recordings.footage import POSES_VIDEO, VIDEO_SUFFIXES, camera_name, footage_in
from headpose_ros.recordings.video import facts_of
from headpose_ros.results.footage import cameras_of
from headpose_ros.results.stored import Results

MAX_VIDEOS = 4
"""ELAN shows no more."""


class Medium(NamedTuple):
    """Holds a video, and the `time_s` of its first frame."""

    path: Path
    start_s: float
    length_s: float
    fps: float


def media_of(results: Results, recording: Path | None) -> list[Medium]:
    """Returns the annotated video and the cameras' own, those that start first in front."""
    drawn = _media({results.folder / POSES_VIDEO: results.span_s[0] or 0})
    media = drawn + camera_media(results, recording or results.recording)
    return sorted(media, key=lambda medium: round(max(0, medium.start_s), 1))[:MAX_VIDEOS]


def camera_media(results: Results, recording: Path | None) -> list[Medium]:
    files = footage_in(recording) if recording and recording.is_dir() else [recording]
    videos = {
        camera_name(f): f for f in files if f and f.is_file() and f.suffix.lower() in VIDEO_SUFFIXES
    }
    offsets_s = {
        videos[name]: results.time_offsets_s.get(camera, 0)
        for name, camera in cameras_of(results, [camera_name(f) for f in files if f]).items()
        if name in videos
    }
    # Times count from the first frame, and frames before 0 are left out.
    origin_s = max(0, min(offsets_s.values(), default=0))
    return _media({file: offset_s - origin_s for file, offset_s in offsets_s.items()})


def _media(starts_s: dict[Path, float]) -> list[Medium]:
    media = []
    for path, start_s in starts_s.items():
        with suppress(InputError):
            length_s, fps, _ = facts_of(path)
            media.append(Medium(path.resolve(), start_s, length_s, fps))
    return media
