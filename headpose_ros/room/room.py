"""A room: its cameras, where they publish, and the settings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, TypeVar

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.names import spelled_as
from headpose_ros.geometry.camera import Camera
from headpose_ros.room.feeds import Feed, levelling, ros_name
from headpose_ros.room.pictured_targets import in_room
from headpose_ros.room.plausibility import have_one_pose
from headpose_ros.room.space import Bounds
from headpose_ros.room.target_entries import targets_of, with_cameras_named
from headpose_ros.room.targets import Target, camera_key
from headpose_ros.settings import Settings

ROOM_FRAME = "room"
MAX_CAMERAS = 32
Item = TypeVar("Item")


@dataclass(frozen=True)
class Room:
    """Holds a room's cameras, its settings, and the targets that people may look at."""

    feeds: Mapping[str, Feed]
    settings: Settings = field(default_factory=Settings)
    frame: str = ROOM_FRAME
    head_positions: str | None = None
    """The topic of the user's own tracker, which then replaces the finder."""
    targets: tuple[Target, ...] = ()
    """The things that people may attend to."""
    bounds: Bounds = field(default_factory=Bounds)
    lift_m: float = 0.0
    """How far the targets have been lifted, since they were measured from a lone camera."""

    def __post_init__(self) -> None:
        if len(self.feeds) > MAX_CAMERAS:
            raise InputError(
                f"{len(self.feeds)} cameras; a room can have {MAX_CAMERAS}, so leave some out"
            )
        if len({ros_name(name) for name in self.feeds}) < len(self.feeds):
            raise InputError(
                f"cameras {', '.join(self.feeds)}: two names differ only in symbols, which ROS "
                "does not allow in topics; rename one"
            )
        topics = [feed.topic.lstrip("/") for feed in self.feeds.values()]
        if shared := [topic for topic in topics if topics.count(topic) > 1]:
            raise InputError(f"two cameras have the topic {shared[0]}; give each its own")

    @classmethod
    def of(cls, cameras: Iterable[Camera]) -> "Room":
        return cls({camera.name: Feed.of(camera) for camera in cameras})

    @property
    def cameras(self) -> dict[str, Camera]:
        """Fails, saying why, if one is not calibrated."""
        return {name: feed.camera for name, feed in self.feeds.items()}

    @property
    def calibrated_cameras(self) -> list[Camera]:
        return [feed.camera for feed in self.feeds.values() if feed.is_calibrated]

    @property
    def time_offsets_s(self) -> dict[str, float]:
        return {name: feed.time_offset_s for name, feed in self.feeds.items()}

    @property
    def is_one_assumed_camera(self) -> bool:
        return len(self.feeds) == 1 and all(feed.is_assumed_level for feed in self.feeds.values())

    @property
    def placed_targets(self) -> tuple[Target, ...]:
        """The targets, with those that are cameras or pixels in place where that is known."""
        places = {
            camera_key(name): feed.placement.position
            for name, feed in self.feeds.items()
            if feed.placement
        }
        cameras = {camera.name: camera for camera in self.calibrated_cameras}
        return tuple(in_room(target.placed(places), cameras) for target in self.targets)

    def levelled(self, rotation: Array, height_m: float) -> "Room":
        """Moves the targets and bounds from a lone camera's frame to that of the floor under it.

        Targets turn with the camera, so that each stays on the same thing in its picture.
        """
        z = self.bounds.z and (self.bounds.z[0] + height_m, self.bounds.z[1] + height_m)
        targets = tuple(target.moved(levelling(rotation), height_m) for target in self.targets)
        bounds = self.bounds.model_copy(update={"z": z})
        return replace(self, targets=targets, bounds=bounds, lift_m=height_m)

    def shared_frame(self) -> str:
        """Names two cameras that one TF frame has put in one place. Empty if there are none."""
        placed = [feed for feed in self.feeds.values() if feed.frame and feed.is_calibrated]
        for a, b in combinations(placed, 2):
            if a.frame == b.frame and have_one_pose(a.camera.viewpoint, b.camera.viewpoint):
                return (
                    f'cameras "{a.name}" and "{b.name}" both have the frame_id "{a.frame}", and so '
                    "one pose; give each driver a frame of its own, or each camera a position "
                    "in the room file"
                )
        return ""

    def with_feeds(self, feeds: Iterable[Feed]) -> "Room":
        return replace(self, feeds={feed.name: feed for feed in feeds})

    def with_cameras(self, names: Sequence[str] | None) -> "Room":
        names = [spelled_as(name, self.feeds) for name in names or ()]
        feeds = select(self.feeds, names, "the room")
        targets = [
            target
            if target.pixels.keys() <= feeds.keys() or target.corners is None
            else Target(target.name, target.corners, is_opaque=False)
            for target in self.placed_targets
        ]
        return replace(self, feeds=feeds, targets=tuple(targets))

    def without_sources(self) -> "Room":
        """Returns it for images that come from a recording."""
        return self.with_feeds(replace(feed, source="") for feed in self.feeds.values())

    def with_targets(self, entries: Mapping[str, Any], source: object = "targets") -> "Room":
        """Takes them as the room file has them."""
        targets = with_cameras_named(targets_of(entries, source), self.feeds, source)
        return replace(self, targets=targets)

    def with_settings(self, changes: Mapping[str, Any]) -> "Room":
        return replace(self, settings=self.settings.changed(changes))


def select(
    items: Mapping[str, Item], names: Sequence[str] | None, source: object
) -> dict[str, Item]:
    """Returns the cameras that the user asked for, or all of them."""
    for name in names or ():
        if name not in items:
            raise InputError(f'{source} has no camera "{name}"; it has: {", ".join(items)}')
    return {name: items[name] for name in names or items}


def split_names(text: str | None) -> list[str] | None:
    return [name.strip() for name in text.split(",") if name.strip()] if text else None
