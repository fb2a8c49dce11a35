"""Makes a room of the cameras that a recording holds, where no room file lists them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from headpose_ros.files.names import spelled_as
from headpose_ros.room.calibration import CALIBRATION_FILE, read_feeds
from headpose_ros.room.feeds import Feed, ros_name
from headpose_ros.room.room import ROOM_FRAME, Room, select

OWN_BODY_M = 0.3
"""A camera this close to z = 0 is placed in its own housing's frame, not in a room's."""


@dataclass(frozen=True)
class CameraSelection:
    """Says which of a recording's cameras the caller wants."""

    cameras: Sequence[str] | None
    fov_deg: float | None
    """Assumed for a lone camera without calibration. None assumes nothing."""
    keeps_unposed: bool
    """Also those that the calibration gives no pose, which can be calibrated but not run."""


class OwnRoom:
    """Matches the cameras that were `found` with the calibration in the recording's folder."""

    def __init__(self, path: Path, found: Mapping[str, Feed], selection: CameraSelection) -> None:
        file = (path if path.is_dir() else path.parent) / CALIBRATION_FILE
        self._path, self._selection = path, selection
        self._known = read_feeds(file) if file.exists() else {}
        feeds = {feed.name: feed for feed in map(self._with_calibration, found.values())}
        names = [spelled_as(name, feeds) for name in selection.cameras or ()]
        self.feeds = list(select(feeds, names, path).values())
        self.has_poses = any(feed.placement for feed in self.feeds)

    def room(self, feeds: list[Feed], frame: str = ROOM_FRAME) -> tuple[Room, list[str]]:
        """Returns the room and notes on what it leaves out. `feeds` are `self.feeds`, completed."""
        notes: list[str] = []
        if self._known and not self._selection.cameras and self._path.is_dir():
            feeds, notes = self._without_strays(feeds)
        if len(feeds) == 1 and (fov_deg := self._assumed_fov_deg(feeds[0])):
            (feed,) = feeds
            if not feed.placement or abs(feed.placement.position[2]) <= OWN_BODY_M:
                feeds, frame = [feed.uncalibrated(fov_deg)], ROOM_FRAME
            elif not feed.lens:
                feeds = [replace(feed, fov_deg=fov_deg)]
        return Room({feed.name: feed for feed in feeds}, frame=frame), notes

    def _with_calibration(self, feed: Feed) -> Feed:
        # A topic spells a camera's name as ROS allows.
        by_ros_name = {ros_name(name): entry for name, entry in self._known.items()}
        known = self._known.get(spelled_as(feed.name, self._known))
        if known is None and feed.topic.startswith("/"):
            known = by_ros_name.get(feed.name)
        if known:
            return replace(known, topic=feed.topic, rectified=feed.rectified)
        if self._known:
            return replace(
                feed, why_uncalibrated=f"{CALIBRATION_FILE} has: {', '.join(self._known)}"
            )
        return replace(feed, why_uncalibrated=f"there is no {CALIBRATION_FILE}")

    def _without_strays(self, feeds: list[Feed]) -> tuple[list[Feed], list[str]]:
        """Leaves out footage without a calibration, unless a calibration lacks its footage."""
        names = [feed.name for feed in feeds]
        missing = [n for n, known in self._known.items() if known.is_calibrated and n not in names]
        notes = [
            f'camera "{name}" is in {CALIBRATION_FILE}, but the recording has no footage of it '
            f"that can be read; going on with {', '.join(names)}"
            for name in missing
        ]
        usable = [feed for feed in feeds if feed.is_calibrated]
        keeps_unposed = self._selection.keeps_unposed or len(usable) < 2
        if missing or not any(name in self._known for name in names):
            return feeds, notes
        kept = [f for f in feeds if f in usable or (keeps_unposed and f.name in self._known)]
        notes += [
            f'left out "{feed.name}": {feed.why_uncalibrated}' for feed in feeds if feed not in kept
        ]
        return kept, notes

    def _assumed_fov_deg(self, feed: Feed) -> float | None:
        """Returns None in a folder with a calibration, unless that gives just a lens."""
        is_only_lens = feed.name in self._known and feed.lens and not feed.placement
        if self._known and self._path.is_dir() and not is_only_lens:
            return None
        return self._selection.fov_deg
