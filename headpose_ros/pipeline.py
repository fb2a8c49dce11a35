"""The stages chained without ROS. The nodes run the same objects.

image → HeadExtractor → PoseEstimator → RoomStage → poses
        └──── once per camera ──────┘
"""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing

import numpy as np

from headpose_ros.calibration.monitor import Monitor
from headpose_ros.calibration.verdict import Health
from headpose_ros.errors import InputError
from headpose_ros.fusion.fuser import Fuser
from headpose_ros.observations import (
    SECOND,
    Frame,
    HeadPoses,
    HeadPosition,
    HeadTracker,
    HeadViews,
)
from headpose_ros.room.feeds import require_size
from headpose_ros.room.plausibility import require_plausible
from headpose_ros.room.room import Room, select
from headpose_ros.room.space import Space
from headpose_ros.settings import Device
from headpose_ros.stages.camera import CameraStage, Incidents, Look
from headpose_ros.stages.forking import CAN_FORK
from headpose_ros.stages.room import RoomStage
from headpose_ros.stages.workers import Job, views_in_processes


class Pipeline:
    """Turns the frames of a room's cameras into head poses."""

    def __init__(self, room: Room, first_stamp_ns: int | None = None, live: bool = False) -> None:
        """Times count from `first_stamp_ns`, or else from the first frame.

        If it is `live`, no pose waits for the check of the cameras.
        """
        cameras, settings = room.feeds, room.settings
        require_plausible(room.calibrated_cameras)
        is_alone, self.incidents = len(cameras) == 1, Incidents()
        self._cameras = {
            name: CameraStage(feed, settings, is_alone) for name, feed in cameras.items()
        }
        self.fuser = Fuser(settings, Space(room.bounds, room.targets))
        self.stage = RoomStage(
            self.fuser, Monitor(room.is_one_assumed_camera, room.time_offsets_s, live)
        )
        self.first_stamp_ns = first_stamp_ns
        self._can_fork = CAN_FORK and settings.device == Device.CPU

    def add(self, frame: Frame) -> list[HeadPoses]:
        """Returns the instants that this frame completes: usually one per round of cameras."""
        views = self._noted(self.look(self._checked(frame)))
        return self.stage.add(views) if views else []

    def flush(self) -> list[HeadPoses]:
        """Returns the instants that are still waiting after the last frame."""
        return self.stage.flush()

    def health(self) -> Health:
        """Judges by what the cameras say about each other whether the poses can be trusted."""
        health = self.stage.health(self.first_stamp_ns or 0)
        lost = [
            f'camera "{camera}": {count} frames were out of step with the others, and left out'
            for camera, count in (+self.stage.instants.dropped).items()
        ]
        return health.with_warnings(self.incidents.remarks(self.first_stamp_ns or 0) + lost)

    def look(self, frame: Frame, given: Sequence[HeadPosition] | None = None) -> Look:
        return self._cameras[frame.camera].look(frame, given)

    def run(
        self, frames: Iterable[Frame], tracker: HeadTracker | None = None, fork: bool = False
    ) -> Generator[HeadPoses, None, None]:
        """Yields the poses of each instant. A `tracker` replaces the finder.

        With `fork`, each camera gets a process where that is safe: on Linux, on the CPU.
        """
        with closing(self.views(frames, tracker, fork)) as seen:
            for views in seen:
                yield from self.stage.add(views)
        yield from self.flush()

    def views(
        self, frames: Iterable[Frame], tracker: HeadTracker | None = None, fork: bool = False
    ) -> Generator[HeadViews, None, None]:
        """Runs only the cameras' stages."""
        jobs = self._jobs(frames, tracker)
        if fork and self._can_fork:
            looks = views_in_processes(self.look, jobs, list(self._cameras))
        else:
            looks = (self.look(*job) for job in jobs)
        with closing(looks):
            yield from filter(None, map(self._noted, looks))

    def time_s(self, stamp_ns: int) -> float:
        return (stamp_ns - (self.first_stamp_ns or 0)) / SECOND

    def _noted(self, look: Look) -> HeadViews | None:
        if self.first_stamp_ns is None:
            self.first_stamp_ns = look.stamp_ns
        self.incidents.note(look)
        return look.views

    def _checked(self, frame: Frame) -> Frame:
        select(self._cameras, [frame.camera], "the room")
        image = np.asarray(frame.image)
        if image.dtype != np.uint8 or image.shape[2:] != (3,):
            raise InputError(
                f'camera "{frame.camera}": an image is {image.shape} of {image.dtype}; '
                "it must be height × width × 3 of uint8, in BGR"
            )
        require_size(frame.camera, (image.shape[1], image.shape[0]))
        return frame

    def _jobs(self, frames: Iterable[Frame], tracker: HeadTracker | None) -> Iterator[Job]:
        for frame in map(self._checked, frames):
            if self.first_stamp_ns is None:
                self.first_stamp_ns = frame.stamp_ns
            yield frame, tracker(self.time_s(frame.stamp_ns)) if tracker else None
