"""Cameras' footage on disk: a video, or a folder of pictures, for each."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from headpose_ros.arrays import Image
from headpose_ros.errors import InputError
from headpose_ros.files.names import composed, spelled_as
from headpose_ros.imaging.layout import picture_width
from headpose_ros.messages.bit_depth import SURVEYED_IMAGES, BitDepth
from headpose_ros.observations import Frame
from headpose_ros.recordings.picture_times import TimedPictures, timed_pictures
from headpose_ros.recordings.pictures import counting_order, picture_files, read_picture
from headpose_ros.recordings.span import CORRUPT, WHOLE, Skipped, Span
from headpose_ros.room.feeds import Feed

if TYPE_CHECKING:
    from headpose_ros.recordings.segments import Segments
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


class Files(NamedTuple):
    """Holds one camera's footage: a folder of pictures, or its videos in order."""

    name: str
    paths: list[Path]


def footage_in(folder: Path) -> list[Path]:
    """Returns the videos and the folders of pictures that may be cameras."""
    return [entry for entry in sorted(folder.iterdir()) if _is_footage(entry)]


def cameras_in(folder: Path, names: Collection[str], fps: float | None) -> list[Files]:
    """Returns each camera's name and footage. Files that have one of the `names` are cameras."""
    entries = footage_in(folder)
    loose = [e for e in entries if e.is_file() and spelled_as(camera_name(e), names) not in names]
    cameras = [Files(camera_name(entry), [entry]) for entry in entries if entry not in loose]
    if len(loose) > 1:
        from headpose_ros.recordings.segments import cameras_among

        cameras += [Files(composed(n), paths) for n, paths in cameras_among(loose, fps).items()]
    else:
        cameras += [Files(camera_name(entry), [entry]) for entry in loose]
    # Beside other footage, a folder of videos is a camera only by its name. It may be an archive.
    for inner in sorted(filter(Path.is_dir, folder.iterdir())):
        is_wanted = not entries or spelled_as(camera_name(inner), names) in names
        if is_wanted and inner not in entries and (videos := _videos_under(inner)):
            cameras.append(Files(camera_name(inner), videos))
    return sorted(cameras, key=lambda files: files.paths[0])


def _videos_under(folder: Path) -> list[Path]:
    if folder.name.startswith(".") or any((folder / name).exists() for name in OWN_OUTPUT):
        return []
    videos = [path for path in folder.rglob("*") if path.is_file() and _is_footage(path)]
    return sorted(videos, key=lambda path: [counting_order(Path(part)) for part in path.parts])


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
        self.remarks: list[str] = []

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


def _video(paths: Sequence[Path], fps: float | None) -> "Video | Segments":
    from headpose_ros.recordings.segments import Segments  # FFmpeg is slow to load
    from headpose_ros.recordings.video import Video

    return Segments(paths, fps) if paths[1:] else Video(paths[0], fps)


class FootageFrames:
    """Reads the cameras' files side by side. `feeds` are fitted to the size of their images."""

    def __init__(self, files: Mapping[Feed, Sequence[Path]], fps: float | None) -> None:
        timed = timed_pictures((paths[0] for paths in files.values() if paths[0].is_dir()), fps)
        self.skipped: Skipped = Counter()
        self.feeds: dict[str, Feed] = {}
        self._readers: dict[str, Pictures | Video | Segments] = {}
        self._depths: dict[str, BitDepth] = {}
        for feed, paths in files.items():
            reader = (
                Pictures(paths[0], timed[paths[0]]) if paths[0] in timed else _video(paths, fps)
            )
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

    def remarks(self) -> list[str]:
        readers = self._readers.items()
        return [f'camera "{name}": {said}' for name, reader in readers for said in reader.remarks]

    def origin_ns(self) -> int:
        return self._origin_ns

    @cached_property
    def _origin_ns(self) -> int:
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
                yield Frame(feed.name, feed.room_stamp_ns(timed[0]), feed.cropped(timed[1]))

    def _fitted(self, feed: Feed, reader: "Pictures | Video | Segments") -> Feed:
        self._depths[feed.name] = depth = BitDepth()
        size, width = None, None
        for _, image in islice(filter(None, reader.images(WHOLE, depth)), SURVEYED_IMAGES):
            if size is None:
                size, width = feed.cropped(image).shape[1::-1], picture_width(feed.cropped(image))
            if not depth.may_grow:
                break
        if size is None:
            raise InputError(
                f'{reader.path}: camera "{feed.name}" has no readable image; copy its footage '
                "again, or choose the others with --cameras"
            )
        stored = size if isinstance(reader, Pictures) or feed.crop else reader.stored_size
        if feed.lens and stored != size and feed.lens.fits(stored):
            # It was calibrated on the stored pixels, which is how OpenCV reads a video.
            feed = replace(feed, lens=feed.lens.scaled(size))
        return feed.with_size(size, width)
