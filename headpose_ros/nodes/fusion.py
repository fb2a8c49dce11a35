"""head_views of all cameras → head_poses, once per room."""

import math
import sys
from collections import Counter
from typing import Any

import scipy.ndimage
import scipy.optimize
import scipy.spatial  # noqa: F401 (loaded when a fit needs them, they would delay poses)
from pydantic import RootModel
from rcl_interfaces.msg import FloatingPointRange
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from std_msgs.msg import UInt64

from headpose_ros import msg
from headpose_ros.calibration.corrections import remarks_on
from headpose_ros.calibration.monitor import Monitor
from headpose_ros.errors import InputError
from headpose_ros.files.text import yaml_of
from headpose_ros.files.validation import validated
from headpose_ros.fusion.fuser import Fuser
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.messages.own_messages import corrections_message, poses_message, views_of
from headpose_ros.nodes.plumbing.base import (
    CORRECTIONS_TOPIC,
    DEEP_QUEUE,
    LATCHED,
    NEXT_NUMBER_TOPIC,
    SILENCE_S,
    StageNode,
)
from headpose_ros.observations import SECOND, HeadPoses
from headpose_ros.room.plausibility import shared_pose_fault
from headpose_ros.room.room import MAX_CAMERAS
from headpose_ros.room.space import Space
from headpose_ros.room.targets import Target
from headpose_ros.stages.room import TIMEOUT_S, RoomStage

ALL_CAMERAS = QoSProfile(depth=4 * MAX_CAMERAS)
TimeOffsets = RootModel[dict[str, float]]
CAMERA_FIGURES = ("heads_per_image", "met_share", "miss_m", "time_offset_s")
SWITCH_S = 0.0002
"""While a fit runs in its thread, each step of NumPy waits this long for it: by default 5 ms."""
RECORDER_PATIENCE_S = 30.0
"""A recorder that has not answered by then has died, and the room goes on without it."""


class FusionNode(StageNode):
    """Fuses the views of one room's cameras into a pose per person."""

    def __init__(self, **options: Any) -> None:
        super().__init__("fusion", **options)
        sys.setswitchinterval(SWITCH_S)
        self._bounds = self.declare_bounds()
        space = Space(self._bounds, self.declare_targets())
        settings = self.declare_settings()
        is_alone = self.parameter("level", False, "Find the pitch of a lone camera at the origin.")
        offsets = self.parameter("time_offsets", "", "The cameras' time_offset_s, as YAML text.")
        cameras = self.parameter(
            "cameras", 0, "How many cameras the first instant waits for, until the timeout."
        )
        timeout_s = self.parameter(
            "timeout_s",
            TIMEOUT_S,
            "How long a view waits for those of the other cameras.",
            floating_point_range=[FloatingPointRange(from_value=0.01, to_value=60.0)],
        )
        offsets_s = validated(
            TimeOffsets, yaml_of(offsets, "time_offsets") or {}, "time_offsets"
        ).root
        self._fuser = Fuser(settings, space)
        self._monitor = Monitor(is_alone, offsets_s, is_live=not self.is_lockstep)
        self._stage = RoomStage(self._fuser, self._monitor, timeout_s, cameras)
        self._announced = self._monitor.corrections
        self._heard_ns: dict[str, int] = {}
        self._joined_ns: dict[str, int] = {}
        self._viewpoints: dict[str, Viewpoint] = {}
        self._dropped_before: Counter[str] = Counter()
        self._frame = self.declare_room_frame()
        self._poses: Publisher | None = None
        self._corrections = self.create_publisher(msg.Corrections, CORRECTIONS_TOPIC, LATCHED)
        self.follow_targets(self._on_targets)
        self.create_subscription(UInt64, NEXT_NUMBER_TOPIC, self._on_next_number, LATCHED)
        if self.parameter("recorded", False, "First ask the recorder which numbers are used."):
            self.every(RECORDER_PATIENCE_S, self._start)
        else:
            self._start()
        self.create_timer(timeout_s / 5, lambda: self._publish(self._stage.tick(self.now_ns())))
        self._remember_ns = round(max(settings.remember_s, SILENCE_S) * SECOND)
        if not self.is_lockstep:
            self.create_timer(1.0, self._forget_if_silent)

    def waiting_for(self) -> str:
        return super().waiting_for() or "the recorder"

    def running_message(self) -> str:
        return f"running: the poses are on {self.resolve_topic_name('head_poses')}"

    def warning(self) -> str:
        dropped, now_ns = self._stage.instants.dropped, self.now_ns()
        lately, self._dropped_before = dropped - self._dropped_before, dropped.copy()
        silent = [c for c, ns in self._heard_ns.items() if now_ns - ns > SILENCE_S * SECOND]
        remarks = [f'camera "{camera}" is silent' for camera in silent]
        # The first views of a camera that joins late have waited in its queues.
        settled = [c for c in lately if abs(now_ns - self._joined_ns[c]) > SILENCE_S * SECOND]
        remarks += [f'camera "{camera}": its stamps are out of step' for camera in sorted(settled)]
        return "; ".join(remarks + self._monitor.latest().warnings + self._stage.remarks())

    def news(self) -> str:
        return "; ".join(remarks_on(self._monitor.corrections))

    def fault(self) -> str:
        shared_pose = shared_pose_fault(list(self._viewpoints.values()))
        cause = shared_pose or "; ".join(self._monitor.latest().faults)
        return cause and f"the poses cannot be trusted: {cause}"

    def figures(self) -> dict[str, object]:
        mended = {
            f"{camera}.{name}": round(value, 3)
            for camera, correction in self._monitor.corrections.cameras.items()
            for name, value in {
                "corrected_s": correction.time_offset_s,
                "turned_deg": math.degrees(correction.turn),
                "height_m": correction.height_m,
            }.items()
            if abs(value) > 0
        }
        return (
            super().figures()
            | mended
            | {
                f"{camera}.{name}": value
                for camera, health in self._monitor.latest().cameras.items()
                for name in CAMERA_FIGURES
                if (value := getattr(health, name)) is not None
            }
        )

    def dropped(self) -> int:
        return super().dropped() + self._stage.instants.dropped.total()

    def _start(self) -> None:
        if self._poses is None:
            self._poses = self.create_publisher(
                msg.HeadPoses, "head_poses", self.lockstep_qos(DEEP_QUEUE)
            )
            self.listen(
                msg.HeadViews,
                "head_views",
                self._on_views,
                ALL_CAMERAS,
                "newest",
                source_of=lambda views: views.viewpoint.camera,
            )

    def _on_targets(self, targets: tuple[Target, ...]) -> None:
        self._fuser.tracker.space = Space(self._bounds, targets)

    def _on_next_number(self, message: UInt64) -> None:
        numbers = self._fuser.tracker.numbers
        numbers.next = max(numbers.next, message.data)
        self._start()

    def _on_views(self, message: msg.HeadViews) -> None:
        views = views_of(message)
        camera = views.viewpoint.camera
        if camera not in self._heard_ns and len(self._heard_ns) >= MAX_CAMERAS:
            raise InputError(
                f'camera "{camera}" is one more than the limit of {MAX_CAMERAS}; '
                "split the cameras into rooms with a namespace each"
            )
        self._heard_ns[camera] = self.now_ns()
        self._joined_ns.setdefault(camera, self.now_ns())
        self._viewpoints[camera] = views.viewpoint
        self._publish(self._stage.add(views, self.now_ns()))

    def _forget_if_silent(self) -> None:
        """The stage keeps time by the images, so without any it would remember for ever."""
        if self.now_ns() - self.arrival_ns > self._remember_ns:
            self._fuser.tracker.forget_everyone()

    def _publish(self, instants: list[HeadPoses]) -> None:
        for poses in instants:
            self.heads = len(poses.heads)
            if self._poses:
                self._poses.publish(poses_message(poses, self._frame.name))
        if (corrections := self._monitor.corrections) is not self._announced:
            self._announced = corrections
            self._corrections.publish(corrections_message(corrections, self._frame.name))
            self.get_logger().info(self.news() or "nothing is corrected any more")
