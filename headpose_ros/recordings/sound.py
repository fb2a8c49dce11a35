"""A video's sound, to be laid under another."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import av

from headpose_ros.observations import SECOND
from headpose_ros.recordings.containers import open_input

Sound = Iterator[tuple[int, av.AudioFrame]]
"""Pieces of it, each with its stamp."""


def first_sound(videos: Iterable[tuple[Path, int]]) -> Sound | None:
    """Takes videos with the stamps of their first images."""
    for path, start_ns in videos:
        with open_input(path) as container:
            if container.streams.audio:
                return _pieces(path, start_ns)
    return None


def _pieces(path: Path, start_ns: int) -> Sound:
    with open_input(path) as container:
        video = container.streams.video[0]
        zero_s = float((video.start_time or 0) * (video.time_base or 0))
        for packet in container.demux(container.streams.audio[0]):
            with suppress(av.FFmpegError):  # a damaged piece is a moment of silence
                for frame in packet.decode():
                    if isinstance(frame, av.AudioFrame) and frame.time is not None:
                        yield start_ns + round((frame.time - zero_s) * SECOND), frame
