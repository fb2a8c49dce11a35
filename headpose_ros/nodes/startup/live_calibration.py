"""Calibrates live cameras from the people who walk about, and tells them where to go."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from headpose_ros.calibration.survey.causes import where_to_walk
from headpose_ros.calibration.survey.measures import Yardstick
from headpose_ros.calibration.survey.solving import Calibration, calibrate
from headpose_ros.errors import InputError
from headpose_ros.messages.bit_depth import BitDepth
from headpose_ros.messages.ros_fields import image_of, stamp_of
from headpose_ros.nodes.plumbing.live_camera import image_type
from headpose_ros.nodes.startup.sampling import live_cameras
from headpose_ros.observations import Frame
from headpose_ros.room.room import Room
from headpose_ros.room_setup.from_people import summary
from headpose_ros.room_setup.from_people.watching import Watcher

MAX_LAG_S = 3.0
ADVICE_S, TRY_S = 5.0, 20.0
ENOUGH_S, ENOUGH_IF_THOROUGH_S = 60.0, 40.0
"""The second holds once there is nowhere left to walk."""
log = logging.getLogger(__name__)


def calibrate_live(
    room: Room, known: Yardstick, seconds: float, arguments: Sequence[str]
) -> Calibration:
    """Watches until all cameras are placed, for at most `seconds`, or until Ctrl-C."""
    watchers = {name: Watcher(feed, room.settings) for name, feed in room.feeds.items()}
    with suppress(KeyboardInterrupt), live_cameras(room, arguments) as executor:
        executor.add_node(node := Node("headpose_calibration"))
        for watcher in watchers.values():
            _feed(node, watcher)
        log.info("Walk about, at an easy pace and all over the room. Ctrl-C ends it sooner.")
        watched_s = 0.0
        while watched_s < seconds:
            until_s = time.monotonic() + ADVICE_S
            while time.monotonic() < until_s:
                executor.spin_once(0.1)
            watched_s += ADVICE_S
            advice = _advice(watchers)
            log.info("%3.0f s: %s", watched_s, "; ".join(advice) or "keep walking")
            if watched_s % TRY_S == 0 and watched_s < seconds:
                found = calibrate({c: w.watched() for c, w in watchers.items()}, MAX_LAG_S, known)
                if not found.missing and watched_s >= (
                    ENOUGH_S if advice else ENOUGH_IF_THOROUGH_S
                ):
                    return found
                log.info("%d of %d cameras are placed", len(found.cameras), len(watchers))
                for cause in summary.causes(found):
                    log.info("  %s", cause)
    return calibrate({c: w.watched() for c, w in watchers.items()}, MAX_LAG_S, known)


def _feed(node: Node, watcher: Watcher) -> None:
    feed, depth = watcher.feed, BitDepth()

    def receive(message: Any, info: dict[str, Any]) -> None:
        stamp_ns = info["received_timestamp"] if feed.stamp == "arrival" else stamp_of(message)
        if watcher.wants(stamp_ns := stamp_ns + feed.offset_ns):
            with suppress(InputError):  # one broken image
                watcher.add(Frame(feed.name, stamp_ns, image_of(message, depth)))

    node.create_subscription(image_type(feed.topic), feed.topic, receive, qos_profile_sensor_data)


def _advice(watchers: dict[str, Watcher]) -> list[str]:
    ways = {
        name: where_to_walk(own.paths(0)) if (own := watcher.watched()) else "no image"
        for name, watcher in watchers.items()
    }
    return [f"{name}: {way}" for name, way in ways.items() if way]
