"""What all nodes share: described parameters, guarded input and diagnostics."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import scipy.spatial.transform  # noqa: F401 (loaded with the first message, it would delay that)
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidParameterTypeException
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.subscription import Subscription
from std_msgs.msg import String

from headpose_ros import msg
from headpose_ros.errors import InputError
from headpose_ros.files.text import yaml_of
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.own_messages import corrections_of
from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.nodes.plumbing.drops import Drops
from headpose_ros.nodes.plumbing.room_frame import RoomFrame
from headpose_ros.nodes.startup.graph import SETTINGS_OF
from headpose_ros.observations import SECOND, Corrections
from headpose_ros.room.space import Bounds, bounds_of
from headpose_ros.room.target_entries import targets_of
from headpose_ros.room.targets import Target
from headpose_ros.settings import Settings

RELIABLE = QoSProfile(depth=10)
DEEP_QUEUE = QoSProfile(depth=200)
"""For results, of which none should be lost while their reader is busy."""
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
TRACKER_REPORTS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
NEXT_NUMBER_TOPIC = "next_person_number"
"""On it the recorder tells fusion the lowest number above all that the session has used."""
CORRECTIONS_TOPIC, TARGETS_TOPIC = "corrections", "targets"
Receiver = Callable[[Any, dict[str, Any]], None]
Batch = list[tuple[Any, dict[str, Any]]]
Backlog = Literal["one", "all", "newest"]
"""What a node takes of its queue in a round. The last skips what is stale and has a successor."""
LOCKSTEP_TOPIC = "_lockstep"
"""Has a publisher while a replay waits for the nodes, which then need not skip to keep up."""
STALE_NS = SECOND // 20
SILENCE_S = 3
"""After this long without input, a node says what it waits for."""


class StageNode(Node):
    """Handles one main input, and reports each second how it is doing."""

    offers_lockstep = True

    def __init__(self, kind: str, **options: Any) -> None:
        super().__init__(kind, **options)
        self._kind = kind
        self._input_topic = self._problem = self._logged = ""
        self._received = self._silent_s = self._delay_ns = self._skipped = 0
        self._drops: dict[str, Drops] = defaultdict(Drops)
        self._has_run = False
        self.room_frame: RoomFrame | None = None
        """Set in the nodes whose main input belongs to a room."""
        about = "For replay --lockstep: lose nothing, however late it is heard."
        self.is_lockstep = self.offers_lockstep and self.parameter("lockstep", False, about)
        self.heads = 0
        self.arrival_ns = 0
        """Of the message being handled."""
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)
        self.every(1.0, self._diagnose)

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        """Starts a timer that also runs while simulated time stands still."""
        self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def parameter(self, name: str, default: Any, description: str, **limits: Any) -> Any:
        descriptor = ParameterDescriptor(description=description, **{"read_only": True} | limits)
        try:
            return self.declare_parameter(name, default, descriptor).value
        except InvalidParameterTypeException as error:
            example = json.dumps(default)
            raise InputError(
                f"{self.get_name()}: {error}; write it like its default, -p '{name}:={example}'"
            ) from error

    def declare_room_frame(self) -> RoomFrame:
        """Declares `frame`, after which main input in any other frame is skipped and named."""
        about = "The room's frame; input in another is skipped. Empty: that of the first message."
        self.room_frame = RoomFrame(self.parameter("frame", "", about))
        return self.room_frame

    def declare_settings(self) -> Settings:
        source = f"parameters of {self.get_name()}"
        about = {name: field.description or "" for name, field in Settings.model_fields.items()}
        preset = self.parameter("preset", "", about["preset"]) or None
        defaults = Settings().changed({"preset": preset}, source).model_dump(mode="json")
        names = SETTINGS_OF[self._kind]
        values = {name: self.parameter(name, defaults[name], about[name]) for name in names}
        settings = Settings().changed(values, source)
        settings.require_live()
        return settings

    def declare_targets(self, read_only: bool = True) -> tuple[Target, ...]:
        about = "The room file's targets, as YAML or JSON text."
        return self.targets_in(self.parameter("targets", "", about, read_only=read_only))

    def targets_in(self, text: str) -> tuple[Target, ...]:
        source = f"targets of {self.get_name()}"
        return targets_of(yaml_of(text, source), source)

    def follow_targets(self, handle: Callable[[tuple[Target, ...]], None]) -> None:
        """Subscribes to the targets that the attention node has, which can change."""

        def accept(message: String) -> None:
            handle(self.targets_in(message.data))

        self.create_subscription(
            String, TARGETS_TOPIC, lambda text: self.guarded(accept, text), LATCHED
        )

    def declare_bounds(self) -> Bounds:
        text = self.parameter("bounds", "", "The room file's bounds, as YAML or JSON text.")
        source = f"parameter bounds of {self.get_name()}"
        return bounds_of(yaml_of(text, source), source)

    def lockstep_qos(self, usual: QoSProfile) -> QoSProfile:
        """Returns `usual`, or in lockstep a profile that also delivers to late subscribers."""
        kept = QoSProfile(depth=usual.depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        return kept if self.is_lockstep else usual

    def listen(
        self,
        kind: Any,
        topic: str,
        handle: Callable[[Any], None],
        qos: QoSProfile,
        backlog: Backlog = "one",
        record: Callable[[bytes], None] | None = None,
        source_of: Callable[[Any], str] = lambda _: "",
    ) -> None:
        """Subscribes to the node's main input. `record` gets each message as it was sent.

        `source_of` tells the publishers apart, where a topic has several.
        """

        def accept(info: dict[str, Any], is_outdated: bool, received: Any) -> None:
            message = deserialize_message(received, kind) if record else received
            if self.room_frame:
                self.room_frame.require(message)
            drops = self._drops[source_of(message)]
            drops.note(info["publication_sequence_number"], stamp_of(message))
            if is_outdated:
                drops.count += 1
                return
            self.count_input()
            self.arrival_ns = self.arrival_of(info)
            if record:
                record(received)
            handle(message)
            self._delay_ns = self.now_ns() - stamp_of(message)

        def receive(batch: Batch) -> None:
            newest = {source_of(message): message for message, _ in batch}
            may_skip = is_skipping and batch[1:] and not self.count_publishers(LOCKSTEP_TOPIC)
            stale_ns = time.time_ns() - STALE_NS if may_skip else 0
            for message, info in batch:
                is_stale = 0 < info["received_timestamp"] < stale_ns
                is_outdated = is_stale and message is not newest[source_of(message)]
                self.guarded(partial(accept, info, is_outdated), message)

        is_skipping = backlog == "newest" and not self.is_lockstep
        qos = self.lockstep_qos(qos)
        subscription = self._subscribe(kind, topic, receive, qos, bool(record), backlog != "one")
        self._input_topic = subscription.topic_name

    def subscribe(
        self,
        kind: Any,
        topic: str,
        receive: Receiver,
        qos: QoSProfile,
        raw: bool = False,
        drain: bool = True,
    ) -> Subscription:
        """Subscribes to a topic, whose whole queue is handled at once if it is to `drain`."""

        def receive_each(batch: Batch) -> None:
            for message, info in batch:
                receive(message, info)

        return self._subscribe(kind, topic, receive_each, qos, raw, drain)

    def _subscribe(
        self,
        kind: Any,
        topic: str,
        receive: Callable[[Batch], None],
        qos: QoSProfile,
        raw: bool,
        drain: bool,
    ) -> Subscription:
        """The executor hands out one message per topic and round, so a fast one would overflow."""

        def take(message: Any, info: dict[str, Any]) -> None:
            batch = [(message, info)]
            while drain and len(batch) <= qos.depth:
                with subscription.handle:  # rclpy has no public way to take a waiting message
                    if (taken := subscription.handle.take_message(kind, raw)) is None:
                        break
                batch.append(taken)
            receive(batch)

        subscription = self.create_subscription(kind, topic, take, qos, raw=raw)
        return subscription

    def follow_corrections(self, handle: Callable[[Corrections], None]) -> None:
        """Subscribes to what fusion has found out about the room's cameras."""

        def accept(message: msg.Corrections) -> None:
            if self.room_frame:
                self.room_frame.require(message)
            handle(corrections_of(message))

        self.create_subscription(
            msg.Corrections,
            CORRECTIONS_TOPIC,
            lambda message: self.guarded(accept, message),
            LATCHED,
        )

    def passing_publisher(self, kind: Any, topic: str, qos: QoSProfile) -> Publisher:
        """Makes one that will be destroyed. The node's own group would keep a trace for ever."""
        return self.create_publisher(kind, topic, qos, callback_group=ReentrantCallbackGroup())

    def guarded(self, handle: Callable[[Any], None], message: Any) -> None:
        """Handles a message, but skips and counts a bad one so that it never ends the node."""
        try:
            handle(message)
        except InputError as error:
            self._skipped += 1
            self.report_error(error)

    def count_input(self) -> None:
        self._received += 1

    def report_error(self, error: InputError) -> None:
        self._problem = str(error)
        self.get_logger().error(self._problem, throttle_duration_sec=5.0)

    def arrival_of(self, info: dict[str, Any]) -> int:
        is_simulated = self.get_clock().ros_time_is_active
        return self.now_ns() if is_simulated else int(info["received_timestamp"])

    def now_ns(self) -> int:
        return int(self.get_clock().now().nanoseconds)

    def waiting_for(self) -> str:
        """Names what the node needs while its main input is silent."""
        return self._input_topic

    def also_waiting_for(self) -> str:
        """Names what the node lacks although its main input arrives."""
        return ""

    def warning(self) -> str:
        """Says what is wrong. It is asked once a second."""
        return ""

    def news(self) -> str:
        """Says what is worth knowing although nothing is wrong."""
        return ""

    def fault(self) -> str:
        """Says why the node's output cannot be trusted. It is asked once a second."""
        return ""

    def figures(self) -> dict[str, object]:
        """Returns the values for /diagnostics."""
        return {
            "rate_hz": self._received,
            "delay_ms": round(1000 * self._delay_ns / SECOND),
            "dropped": self.dropped(),
            "skipped": self._skipped,
            "heads": self.heads,
        }

    def running_message(self) -> str:
        return f"running on {self._input_topic}"

    def dropped(self) -> int:
        return sum(drops.count for drops in self._drops.values())

    def _awaited(self) -> str:
        if not self.now_ns():
            return "/clock, since use_sim_time is set; play the bag with --clock, or unset it"
        if self._silent_s >= SILENCE_S and self.waiting_for():
            return self.waiting_for()
        return self.also_waiting_for()

    def _log_change(self, remark: str, is_wait: bool) -> None:
        """Nodes start in any order, so a wait is a warning only in one that has been running."""
        if not remark and self._received and not self._problem:
            if self._logged or not self._has_run:
                self.get_logger().info(self.running_message())
            self._has_run, self._logged = True, ""
        elif remark and remark != self._logged:
            if is_wait and not self._has_run:
                self.get_logger().info(remark)
            else:
                self.get_logger().warning(remark)
            self._logged = remark

    def _diagnose(self) -> None:
        self._silent_s = 0 if self._received else self._silent_s + 1
        if fault := self.fault():
            self.report_error(InputError("; ".join(filter(None, [self._problem, fault]))))
        remark, awaited = self.warning(), self._awaited()
        warning = f"waiting for {awaited}" if awaited else remark
        self._log_change(warning, is_wait=bool(awaited))
        level = DiagnosticStatus.WARN if warning else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if self._problem else level,
            name=self.get_fully_qualified_name(),
            message="; ".join(filter(None, [self._problem, warning, self.news()])) or "running",
            values=[KeyValue(key=key, value=str(value)) for key, value in self.figures().items()],
        )
        report = DiagnosticArray(header=RCLPY.header(self.now_ns(), ""), status=[status])
        self._diagnostics.publish(report)
        self._received, self._problem = 0, ""
