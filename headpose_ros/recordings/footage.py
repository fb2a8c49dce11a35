"""Cameras' footage on disk: a video, or a folder of pictures, for each."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from headpose_ros.arrays import Image
from headpose_ros.errors import InputError
from headpose_ros.files.names import composed
from headpose_ros.messages.bit_depth import SURVEYED_IMAGES, BitDepth
from headpose_ros.observations import Frame
from headpose_ros.recordings.picture_times import TimedPictures, timed_pictures
from headpose_ros.recordings.pictures import picture_files, read_picture
from headpose_ros.recordings.span import CORRUPT, WHOLE, Skipped, Span
from headpose_ros.room.feeds import Feed

if TYPE_CHECKING:
    from headpose_ros.recordings.video import Video

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3g2", ".mkv", ".webm", ".avi", ".wmv", ".asf"),
    *(".mpg", ".mpeg", ".vob", ".ts", ".mts", ".m2ts", ".m2t", ".mod", ".tod", ".mxf", ".dv"),
    *(".flv", ".f4v", ".ogv", ".nut", ".y4m", ".mjpeg", ".mjpg", ".h264", ".264", ".h265", ".hevc"),
}
POSES_VIDEO = "poses.mp4"
"""What `headpose run --video` writes, which is no camera even when it lies among them."""
OWN_OUTPUT = ("run.json", "coverage.png", "marker.png")
"""A folder with one of these was written by `run`, `check` or `calibrate targets`."""


def footage_in(folder: Path) -> list[Path]:
    """Returns the videos and the folders of pictures that may be cameras."""
    return [entry for entry in sorted(folder.iterdir()) if _is_footage(entry)]


def _is_footage(entry: Path) -> bool:
    if entry.name.startswith(".") or entry.name == POSES_VIDEO:
        return False
    if not entry.is_dir():
        return entry.suffix.lower() in VIDEO_SUFFIXES
    try:
        return not any((entry / n).exists() for n in OWN_OUTPUT) and bool(picture_files(entry))
    except PermissionError:  # such as lost+found
        return False


def camera_name(footage: Path) -> str:
    return composed(footage.name if footage.is_dir() else footage.stem)


class Pictures:
    """Reads one camera's folder of pictures as a `Video` is read."""

    def __init__(self, folder: Path, timed: TimedPictures) -> None:
        self.path, self._timed, self.count = folder, timed, len(timed)

    def images(self, span: Span, depth: BitDepth) -> Iterator[tuple[int, Image] | None]:
        for stamp_ns, path in self._timed:
            try:
                if stamp_ns in span:
                    yield stamp_ns, read_picture(path, depth)
            except InputError:
                yield None

    def unused(self) -> list[Path]:
        used = {path for _, path in self._timed}
        return [path for path in picture_files(self.path) if path not in used]


def _video(path: Path, fps: float | None) -> "Video":
    from headpose_ros.recordings.video import Video  # FFmpeg is slow to load

    return Video(path, fps)


class FootageFrames:
    """Reads the cameras' files side by side. `feeds` are fitted to the size of their images."""

    def __init__(self, files: Mapping[Feed, Path], fps: float | None) -> None:
        timed = timed_pictures(filter(Path.is_dir, files.values()), fps)
        self.skipped: Skipped = Counter()
        self.feeds: dict[str, Feed] = {}
        self._readers: dict[str, Pictures | Video] = {}
        self._depths: dict[str, BitDepth] = {}
        for feed, path in files.items():
            reader = Pictures(path, timed[path]) if path in timed else _video(path, fps)
            self._readers[feed.name] = reader
            self.feeds[feed.name] = self._fitted(feed, reader)

    def count(self) -> int | None:
        counts = [reader.count for reader in self._readers.values()]
        return sum(counts) if all(counts) else None

    def notes(self) -> list[str]:
        return [
            f'camera "{name}": left out {len(unused)} pictures that are named unlike the rest, '
            f"such as {unused[0].name}"
            for name, reader in self._readers.items()
            if isinstance(reader, Pictures) and (unused := reader.unused())
        ]

    def origin_ns(self) -> int:
        return next((frame.stamp_ns for frame in self._merged(WHOLE, Counter())), 0)

    def frames(self, span: Span = WHOLE) -> Iterator[Frame]:
        self.skipped.clear()
        return self._merged(span if span == WHOLE else span.shifted(self.origin_ns()), self.skipped)

    def _merged(self, stamps: Span, skipped: Skipped) -> Iterator[Frame]:
        """Merges the cameras' frames, without those that an offset moves before the start."""
        stamps = replace(stamps, start_ns=max(0, stamps.start_ns))
        streams = [self._frames_of(feed, stamps, skipped) for feed in self.feeds.values()]
        return iter(heapq.merge(*streams, key=lambda frame: frame.stamp_ns))

    def _frames_of(self, feed: Feed, stamps: Span, skipped: Skipped) -> Iterator[Frame]:
        depth = replace(self._depths[feed.name])
        own = stamps.shifted(-feed.offset_ns).scaled(1 / feed.clock_rate)
        for timed in self._readers[feed.name].images(own, depth):
            if timed is None:
                skipped[feed.name, CORRUPT] += 1
            else:
                yield Frame(feed.name, feed.room_stamp_ns(timed[0]), timed[1])

    def _fitted(self, feed: Feed, reader: "Pictures | Video") -> Feed:
        self._depths[feed.name] = depth = BitDepth()
        size = None
        for _, image in islice(filter(None, reader.images(WHOLE, depth)), SURVEYED_IMAGES):
            size = size or (image.shape[1], image.shape[0])
            if not depth.may_grow:
                break
        if size is None:
            raise InputError(
                f'{reader.path}: camera "{feed.name}" has no readable image; copy its footage '
                "again, or choose the others with --cameras"
            )
        stored = size if isinstance(reader, Pictures) else reader.stored_size
        if feed.lens and stored != size and feed.lens.fits(stored):
            # It was calibrated on the stored pixels, which is how OpenCV reads a video.
            feed = replace(feed, lens=feed.lens.scaled(size))
        return feed.with_size(size)
