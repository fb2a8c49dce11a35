"""Opens a bag, a video, or a folder of videos or pictures, as a room and a stream of frames."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from headpose_ros.errors import InputError
from headpose_ros.files.names import spelled_as
from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.bag import Bag, is_bag
from headpose_ros.recordings.bag_cameras import BagCameras
from headpose_ros.recordings.bag_frames import BagFrames
from headpose_ros.recordings.footage import (
    VIDEO_SUFFIXES,
    Files,
    FootageFrames,
    camera_name,
    cameras_in,
    footage_in,
)
from headpose_ros.recordings.own_room import CameraSelection, OwnRoom
from headpose_ros.recordings.span import FrameSource, Skipped, Span
from headpose_ros.room.calibration import CALIBRATION_FILE, read_feeds
from headpose_ros.room.feeds import ASSUMED_FOV_DEG, Feed, usual_topic
from headpose_ros.room.room import ROOM_FRAME, Room
from headpose_ros.room.room_file import ROOM_FILE, read_room

REFERENCE_FILE = "reference.csv"
FORMS = (
    f"give a bag, a video, or a folder with {CALIBRATION_FILE} "
    "and per camera a video, or a folder of videos or pictures"
)


@dataclass(frozen=True)
class Recording:
    """Holds a room and the frames of its cameras, which can be read any number of times."""

    path: Path
    room: Room
    length: int | None
    """The frames of all cameras together, where the files say."""
    frames: Callable[[], Iterator[Frame]]
    """Starts reading from the beginning. Stamps are corrected as the room says."""
    source: FrameSource
    absent: dict[str, str] = field(default_factory=dict)
    """The room's cameras that have no images here, and what there is instead."""
    notes: Sequence[str] = ()
    """On the cameras and the footage that are left out."""
    fps: float | None = None
    span_s: tuple[float | None, float | None] = (None, None)

    @property
    def skipped(self) -> Skipped:
        """The frames that the latest reading left out, by camera and reason."""
        return self.source.skipped

    def remarks(self) -> list[str]:
        counts = self.skipped.items()
        skipped = [f'camera "{c}": skipped {n} frames {why}' for (c, why), n in counts]
        return [*self.notes, *self.source.remarks(), *skipped]

    def first_stamp_ns(self) -> int | None:
        return next((frame.stamp_ns for frame in self.frames()), None)

    def origin_ns(self) -> int:
        """Returns the stamp of the whole recording's first frame, leaving aside wrong clocks."""
        return self.source.origin_ns()

    def between(self, start_s: float | None, end_s: float | None) -> "Recording":
        """Keeps the frames from `start_s` up to, but without, `end_s` after `origin_ns()`."""
        if not start_s and end_s is None:
            return self
        start_s, end_s = start_s or 0, math.inf if end_s is None else end_s
        if not 0 <= start_s < end_s:
            raise InputError(
                f"there is no time from {start_s:g} s to {end_s:g} s; "
                "give a start from 0 on, and an end after it"
            )
        span = Span(
            round(start_s * SECOND) if start_s else -math.inf,
            round(end_s * SECOND) if end_s < math.inf else math.inf,
        )

        def frames() -> Iterator[Frame]:
            stream = self.source.frames(span)
            if (first := next(stream, None)) is None:
                until = f"to {end_s:g} s" if end_s < math.inf else "on"
                raise InputError(
                    f"{self.path}: has no image from {start_s:g} s {until}; start earlier"
                )
            yield first
            yield from stream

        return replace(self, length=None, frames=frames, span_s=(start_s, end_s))

    def with_room(self, room: Room) -> "Recording":
        """Opens it again, for cameras whose calibration or clocks have changed."""
        again = _open(self.path, room, CameraSelection(None, None, keeps_unposed=True), self.fps)
        return replace(again, notes=self.notes).between(*self.span_s)

    def faults(self) -> list[str]:
        """Returns whatever keeps the recording from being run."""
        faults = [
            self.absent.get(name) or feed.calibration_fault()
            for name, feed in self.room.feeds.items()
        ]
        return list(filter(None, [*faults, self.room.shared_frame()]))


def open_recording(
    path: Path | str,
    room: Room | None = None,
    cameras: Sequence[str] | None = None,
    fps: float | None = None,
    fov_deg: float | None = None,
    or_unplaced: bool = False,
) -> Recording:
    """Opens a recording whose cameras all have images and a calibration.

    A `room` replaces the recording's own room file or calibration. `fps` times folders of
    pictures. `fov_deg` is assumed for a lone camera without calibration. `or_unplaced` also
    accepts cameras of which none has a pose.
    """
    selection = CameraSelection(cameras, fov_deg or ASSUMED_FOV_DEG, keeps_unposed=False)
    recording = _open(Path(path), room, selection, fps)
    if (faults := recording.faults()) and not (or_unplaced and _is_unplaced(recording)):
        raise InputError(f"{path}: {faults[0]}")
    return recording


def _is_unplaced(recording: Recording) -> bool:
    """Tells whether its cameras only lack poses, and nothing is in a frame that they once had."""
    room, feeds = recording.room, recording.room.feeds.values()
    has_file = (recording.path / CALIBRATION_FILE).exists() and not all(f.lens for f in feeds)
    has_places = (
        room.head_positions or room.bounds.entries() or any(not t.camera for t in room.targets)
    )
    return not (recording.absent or has_file or has_places or any(f.placement for f in feeds))


def open_unchecked(
    path: Path,
    room: Room | None = None,
    cameras: Sequence[str] | None = None,
    fps: float | None = None,
    fov_deg: float | None = None,
) -> Recording:
    """Opens a recording even if cameras lack images or a calibration."""
    return _open(path, room, CameraSelection(cameras, fov_deg, keeps_unposed=True), fps)


def _open(
    path: Path, room: Room | None, selection: CameraSelection, fps: float | None
) -> Recording:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if room is None and (path / ROOM_FILE).exists():
        room = read_room(path / ROOM_FILE)
    room = room.with_cameras(selection.cameras) if room else None
    if is_bag(path):
        bag = Bag(path)
        # Beside videos, it may be the motion capture.
        if bag.image_topics() or not (path.is_dir() and footage_in(path)):
            return _open_bag(bag, room, selection)
    files = []
    if path.is_dir():
        known = (
            read_feeds(path / CALIBRATION_FILE)
            if (path / CALIBRATION_FILE).exists() and not room
            else {}
        )
        files = cameras_in(
            path, [*(room.feeds if room else known), *(selection.cameras or ())], fps
        )
    elif path.suffix.lower() in VIDEO_SUFFIXES:
        files = [Files(camera_name(path), [path])]
    if not files:
        cause = "holds no bag, no video and no folder of pictures"
        raise InputError(f"{path}: {cause if path.is_dir() else 'not a recording'}; {FORMS}")
    return _open_footage(path, files, room, selection, fps)


def _open_bag(bag: Bag, room: Room | None, selection: CameraSelection) -> Recording:
    cameras = BagCameras(bag)
    notes: list[str] = []
    if room is None:
        found, notes = cameras.feeds()
        if not found:
            what = "its images are no camera's" if bag.image_topics() else "no images"
            raise InputError(f"{bag.path}: {what}; {_what_there_is(bag)}")
        own = OwnRoom(bag.path, found, selection)
        feeds = own.feeds
        frame = ROOM_FRAME if own.has_poses else cameras.room_frame(feeds[0])
        room, strays = own.room([cameras.completed(f, f.topic, frame) for f in feeds], frame)
        notes = strays if selection.cameras else notes + strays
        topics = cameras.recorded_topics(room.feeds.values())
    else:
        topics = cameras.recorded_topics(room.feeds.values())
        room = room.with_feeds(
            cameras.completed(feed, topics[name], room.frame) if name in topics else feed
            for name, feed in room.feeds.items()
        )
        room = _alone_if_unplaced(room, selection)
    source = BagFrames(bag, {topic: room.feeds[name] for name, topic in topics.items()})
    absent = {
        name: f'no images of camera "{name}" on {feed.topic}; {_what_there_is(bag)}'
        for name, feed in room.feeds.items()
        if name not in topics
    }
    room = replace(room, feeds={**room.feeds, **source.feeds})
    return Recording(bag.path, room, source.count(), source.frames, source, absent, notes)


def _alone_if_unplaced(room: Room, selection: CameraSelection) -> Room:
    """Puts a room file's only camera at the origin, if nothing has placed it."""
    feed, *others = room.feeds.values()
    if others or feed.placement or not feed.may_stand_alone or not selection.fov_deg:
        return room
    return room.with_feeds([feed.uncalibrated(selection.fov_deg)])


def _what_there_is(bag: Bag) -> str:
    if images := ", ".join(bag.image_topics()):
        return (
            f"the image topics are: {images}; give the camera's topic in the room file, "
            "raw or ending in /compressed"
        )
    topics = ", ".join(t if bag.counts[t] else f"{t} (silent)" for t in bag.types)
    found = f"its topics are: {topics}" if topics else "it is empty"
    return f"{found}; start the cameras' drivers, and record their images too"


def _open_footage(
    path: Path, files: list[Files], room: Room | None, selection: CameraSelection, fps: float | None
) -> Recording:
    names = [own.name for own in files]
    notes: list[str] = []
    if room is None:
        own = OwnRoom(path, {name: Feed(name, usual_topic(name)) for name in names}, selection)
        room, notes = own.room(own.feeds)
    else:
        room = _alone_if_unplaced(room, selection)
        is_mosaic = len(files) == 1 and all(feed.crop for feed in room.feeds.values())
        if is_mosaic or (path.is_file() and len(room.feeds) == 1):
            names, files = list(room.feeds), files * len(room.feeds)
    found: dict[Feed, list[Path]] = {}
    for name, (_, paths) in zip(names, files, strict=True):
        if feed := room.feeds.get(spelled_as(name, room.feeds)):
            if feed in found:
                raise InputError(
                    f"{path}: {found[feed][0].name} and {paths[0].name} are both camera "
                    f'"{feed.name}"; move one away'
                )
            found[feed] = paths
    source = FootageFrames({f: found[f] for f in room.feeds.values() if f in found}, fps)
    absent = {
        name: f'no footage of camera "{name}"; there is: {", ".join(names)}; '
        "name its video after it, or choose the others with --cameras"
        for name in room.feeds
        if name not in source.feeds
    }
    room, notes = replace(room, feeds={**room.feeds, **source.feeds}), notes + source.notes()
    return Recording(path, room, source.count(), source.frames, source, absent, notes, fps)
