"""What `headpose calibrate people` starts from, and where its result goes."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from headpose_ros.calibration.comparison import difference
from headpose_ros.calibration.survey.measures import Yardstick
from headpose_ros.calibration.survey.solving import Calibration
from headpose_ros.drawing.saving import save_pictures
from headpose_ros.errors import InputError
from headpose_ros.files.output import require_writable
from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.recordings.recording import Recording
from headpose_ros.room.calibration import CALIBRATION_FILE, read_feeds
from headpose_ros.room.feeds import Feed
from headpose_ros.room.plausibility import require_plausible
from headpose_ros.room.room import Room
from headpose_ros.room_setup.pictures import COVERAGE_FILE, check_pictures
from headpose_ros.room_setup.pose_fit import update_calibration

PICTURES = "floor_grids"
USUAL_DISTANCE_M, ALIKE_SCALE, ALIKE_M = 4.0, 0.25, 0.25


@dataclass(frozen=True)
class Task:
    """Holds the cameras with what is kept of them, and the calibration file to write."""

    room: Room
    known: Yardstick
    out: Path
    earlier: dict[str, Placement]
    """The poses that are found anew."""

    @classmethod
    def of(
        cls,
        source: Recording,
        height_m: float | None,
        distance: str | None,
        anew: bool,
        out: Path | None,
        room_file: Path | None,
    ) -> "Task":
        """Refuses at once what would fail after the walk."""
        if fault := next(iter(source.absent.values()), "" if anew else source.room.shared_frame()):
            raise InputError(fault)
        room, out = source.room, out or (room_file.parent if room_file else Path())
        out = out if out.suffix.lower() == ".toml" else out / CALIBRATION_FILE
        if out.exists():
            read_feeds(out)
        require_writable([out.parent / PICTURES / COVERAGE_FILE])
        poses = {name: feed.placement for name, feed in room.feeds.items() if feed.placement}
        if anew:
            room = room.with_feeds(replace(feed, placement=None) for feed in room.feeds.values())
        elif len(poses) > 1 and (height_m or distance):
            raise InputError("the poses that are known fix the scale; add --anew to find all again")
        require_plausible(room.calibrated_cameras)
        known = Yardstick.of(height_m, distance, room.feeds)
        return cls(room, known, out, poses if anew else {})

    def in_earlier_frame(self, found: Calibration) -> Calibration:
        """Moves cameras that were placed anew onto the old ones, so that targets stay in place."""
        names = [name for name in found.cameras if name in self.earlier]
        if len(names) < 2:
            return found
        new, old = [found.cameras[name] for name in names], [self.earlier[name] for name in names]
        if len(names) > 2:  # one of them may have been bumped, or moved
            change = difference(new, old, without_scale=True)
            worst = (change.turns + change.gaps_m / USUAL_DISTANCE_M).argmax()
            del new[worst], old[worst]
        change = difference(new, old, without_scale=True)
        # A calibration in other units, or of another room, has no scale worth keeping.
        is_alike = abs(np.log(change.scale)) < ALIKE_SCALE and change.gaps_m.max() < ALIKE_M
        keeps_scale = bool(is_alike) and self.known == Yardstick()
        change = difference(new, old, without_scale=keeps_scale)
        scale, shift = change.scale if keeps_scale else 1.0, change.shift * [1, 1, keeps_scale]

        def moved(camera: Camera) -> Camera:
            position = change.rotation @ camera.position / scale + shift
            return replace(
                camera, placement=Placement.at(position, camera.rotation @ change.rotation.T)
            )

        cameras = {name: moved(camera) for name, camera in found.cameras.items()}
        return replace(found, cameras=cameras, measures=None if keeps_scale else found.measures)

    def save(self, found: Calibration) -> None:
        """Writes the calibration, in which a camera that is missing has no pose, and its grids."""
        unplaced = [
            Feed(name, "", None if feed.fov_deg else feed.lens)
            for name, feed in self.room.feeds.items()
            if name in found.missing
        ]
        cameras = list(found.cameras.values())
        update_calibration(self.out, cameras, unplaced)
        views = {c.name: cv2.resize(found.backgrounds[c.name], c.size) for c in cameras}
        save_pictures(self.out.parent / PICTURES, check_pictures(cameras, views))
