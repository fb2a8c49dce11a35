"""`room.yaml`: which cameras there are, what is known about them, and the settings."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
)

from headpose_ros.errors import InputError
from headpose_ros.files.names import composed, require_distinct, spelled_as
from headpose_ros.files.text import named_entries, read_yaml, write_yaml
from headpose_ros.files.validation import validated
from headpose_ros.geometry.camera import Placement
from headpose_ros.geometry.lens import Lens
from headpose_ros.room.calibration import (
    CALIBRATION_FILE,
    Triple,
    read_feeds,
    write_calibration,
)
from headpose_ros.room.camera_info import with_lens_file
from headpose_ros.room.feeds import (
    ASSUMED_FOV_DEG,
    FROZEN_S,
    Feed,
    Stamp,
    is_rectified,
    usual_topic,
)
from headpose_ros.room.polygons import PolygonsEntry
from headpose_ros.room.room import ROOM_FRAME, Room
from headpose_ros.room.sources import source_of
from headpose_ros.room.space import bounds_of
from headpose_ros.room.target_entries import entries_of, targets_of, with_cameras_named
from headpose_ros.settings import Settings

ROOM_FILE = "room.yaml"
PLAIN_KEYS = ("time_offset_s", "stamp", "frozen_s", "ignore")
TOPIC_PATTERN = r"^(/?[A-Za-z_][A-Za-z0-9_]*)(/[A-Za-z_][A-Za-z0-9_]*)*$"


class CameraEntry(BaseModel):
    """Validates one camera's keys in a room file."""

    model_config = ConfigDict(extra="forbid")

    topic: str | None = Field(default=None, pattern=TOPIC_PATTERN)
    source: str | None = None
    lens: str | None = None
    fov_deg: float | None = Field(default=None, ge=5, le=150)
    rectified: bool | None = None
    position: Triple | None = None
    look_at: Triple | None = None
    roll_deg: FiniteFloat = 0.0
    time_offset_s: float = Field(default=0.0, gt=-2e9, lt=2e9)
    frozen_s: FiniteFloat = Field(default=FROZEN_S, ge=0)
    stamp: Annotated[Stamp, BeforeValidator(lambda text: str(text).lower())] = "header"
    ignore: PolygonsEntry = ()
    crop: tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt] | None = None
    certificate: str | None = None


class RoomFile(Settings):
    """Validates the keys of a room file that are not settings."""

    cameras: dict[Any, Any] | list[Any] = Field(min_length=1)
    calibration: str | None = None
    origin_height_m: FiniteFloat = 0.0
    frame: str = ROOM_FRAME
    head_positions: str | None = Field(default=None, pattern=TOPIC_PATTERN)
    targets: dict[Any, Any] | list[Any] | None = None
    bounds: Any = None


def read_room(path: Path | str) -> Room:
    path = Path(path)
    file = validated(RoomFile, read_yaml(path, as_typed=True), path)
    calibration = _beside(path, file.calibration or CALIBRATION_FILE)
    known = read_feeds(calibration) if file.calibration or calibration.exists() else {}
    known = {name: _raised(feed, file.origin_height_m) for name, feed in known.items()}
    entries = [(composed(name.strip()), entry) for name, entry in named_entries(file.cameras)]
    require_distinct((name for name, _ in entries), "cameras", path)
    feeds = {}
    for name, content in entries:
        if not name:
            raise InputError(f"{path}: a camera has no name; give it one, in quotes if it is null")
        source = f'{path}, camera "{name}"'
        entry = validated(CameraEntry, content or {}, source)
        calibrated = known.get(spelled_as(name, known))
        if known and not calibrated and not entry.position:
            raise InputError(
                f'{path}: camera "{name}" has no calibration; {calibration.name} has: '
                f"{', '.join(known)}; use one of these names, or give it a position"
            )
        feeds[name] = feed = _feed(name, entry, calibrated, path, source)
    settings = file.model_dump(include=set(Settings.model_fields), exclude_unset=True)
    if file.models:
        settings["models"] = str(_beside(path, file.models).resolve())
    chosen, targets = Settings().changed(settings, str(path)), targets_of(file.targets, path)
    targets, bounds = (
        with_cameras_named(targets, feeds, path),
        bounds_of(file.bounds, f"{path}, bounds"),
    )
    if (
        len(feeds) == 1
        and not feed.placement
        and (feed.source or "frame" not in file.model_fields_set)
    ):
        feeds[name] = replace(feed, may_stand_alone=True)
    return Room(feeds, chosen, file.frame, file.head_positions, targets, bounds)


def write_room(folder: Path, room: Room) -> None:
    """Writes a room's file and calibration, with those cameras that are calibrated."""
    feeds = [feed for feed in room.feeds.values() if feed.is_calibrated]
    usual = CameraEntry()
    cameras = {
        feed.name: {"topic": feed.topic}
        | {k: getattr(feed, k) for k in PLAIN_KEYS if getattr(feed, k) != getattr(usual, k)}
        | ({} if feed.rectified == is_rectified(feed.topic) else {"rectified": feed.rectified})
        for feed in feeds
    }
    content = {"frame": room.frame, "cameras": cameras, "targets": entries_of(room.targets)}
    if room.head_positions:
        content["head_positions"] = room.head_positions
    if bounds := room.bounds.entries():
        content["bounds"] = bounds
    write_calibration(folder / CALIBRATION_FILE, [feed.camera for feed in feeds])
    write_yaml(folder / ROOM_FILE, content | room.settings.model_dump(mode="json"))


def live_room(
    file: Path | None, topic: str | None, source: str | None, fov_deg: float | None
) -> Room:
    """Reads a room file, or makes a room of one live camera that nobody has calibrated."""
    if bool(file) + bool(topic) + bool(source) != 1:
        raise InputError("give either a room file, --topic or --source (room:=, topic:=, source:=)")
    if file and fov_deg:
        raise InputError("beside a room file, give the camera a fov_deg in that file")
    if file:
        return read_room(file)
    entry = validated(
        CameraEntry, {"topic": topic or usual_topic("camera"), "fov_deg": fov_deg}, "options"
    )
    feed = Feed("camera", str(entry.topic), source=source_of(source, Path()) if source else "")
    return Room({feed.name: feed.uncalibrated(entry.fov_deg or ASSUMED_FOV_DEG)})


def _beside(room_file: Path, path: str) -> Path:
    return room_file.parent / Path(path).expanduser()


def _raised(feed: Feed, height_m: float) -> Feed:
    if not (placement := feed.placement):
        return feed
    translation = placement.translation - height_m * placement.rotation[:, 2]
    return replace(feed, placement=Placement(placement.rotation, translation))


def _feed(name: str, entry: CameraEntry, known: Feed | None, path: Path, source: str) -> Feed:
    """Makes a camera's feed, in which the room file wins over the calibration file."""
    topic = entry.topic or usual_topic(name)
    rectified = is_rectified(topic) if entry.rectified is None else entry.rectified
    feed = replace(
        known or Feed(name, topic),
        name=name,
        topic=topic,
        rectified=rectified,
        time_offset_s=entry.time_offset_s,
        stamp=entry.stamp,
        frozen_s=entry.frozen_s,
        ignore=entry.ignore,
        crop=entry.crop,
        certificate=str(_beside(path, entry.certificate).resolve()) if entry.certificate else "",
        source=source_of(entry.source, path.parent) if entry.source else "",
    )
    if feed.certificate and not Path(feed.certificate).is_file():
        raise InputError(f"{source}: the certificate {feed.certificate} is no file")
    if feed.source and topic.endswith("/compressed"):
        raise InputError(f"{source}: a source is published raw; leave out its topic")
    if entry.lens:
        feed = with_lens_file(feed, _beside(path, entry.lens))
    elif entry.fov_deg and not feed.lens:
        feed = replace(feed, fov_deg=entry.fov_deg)
    elif feed.lens and rectified:
        feed = replace(feed, lens=Lens(feed.lens.size, feed.lens.matrix))
    if entry.position or entry.look_at or entry.roll_deg:
        if not entry.position or not entry.look_at or entry.position == entry.look_at:
            raise InputError(f"{source}: position and look_at must both be given, and differ")
        ends, roll = np.array([entry.position, entry.look_at]), math.radians(entry.roll_deg)
        feed = replace(feed, placement=Placement.looking_at(ends[0], ends[1], roll))
    return feed
