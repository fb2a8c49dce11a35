"""Cameras, heads and attention as RViz markers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from headpose_ros import msg
from headpose_ros.arrays import Array
from headpose_ros.drawing.heads import ARROW_M, person_colour
from headpose_ros.drawing.outlines import frustum_lines, outline_of
from headpose_ros.geometry import circular
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.messages.builder import RCLPY
from headpose_ros.observations import Attention, Episode, HeadPoses
from headpose_ros.room.targets import Target, person_target

RING_M, RING_PEAK_M, RING_STEP = 0.2, 0.3, 4
LIFETIME = Duration(sec=5)
"""People who left are deleted at once. This clears the room if the nodes themselves stop."""
TEXT_SIZE = Vector3(x=0.1, z=0.2)
"""z is the height. rviz2 takes x as the width of a space, and without it one for text of 1 m."""
EAR_TO_EAR = Vector3(x=0.03, y=0.34, z=0.03)
"""A bar that shows roll."""
HEAD_PARTS = ("head", "direction", "ears", "label", "distribution")
GREY = ColorRGBA(r=0.8, g=0.8, b=0.8, a=1.0)
GROUPED, CHEST_M = ColorRGBA(r=0.3, g=0.8, b=0.7, a=1.0), 0.4
WATCHED = ColorRGBA(r=1.0, g=0.85, b=0.2, a=1.0)


def camera_markers(viewpoints: Iterable[Viewpoint], header: Header) -> list[Marker]:
    markers = []
    for number, viewpoint in enumerate(viewpoints):
        common = {"header": header, "id": number, "color": GREY}
        markers += [
            _lines(Marker.LINE_LIST, frustum_lines(viewpoint), ns="frustum", **common),
            _label(viewpoint.camera, viewpoint.position, ns="camera", **common),
        ]
    return markers


def head_markers(head: msg.HeadPose, header: Header) -> list[Marker]:
    red, green, blue = person_colour(str(head.person))
    colour = ColorRGBA(r=red, g=green, b=blue, a=1.0 if head.cameras else 0.4)
    common = {
        "header": header,
        "id": _marker_id(head.person),
        "color": colour,
        "lifetime": LIFETIME,
    }
    place = np.array([head.pose.position.x, head.pose.position.y, head.pose.position.z])
    skull, shaft = (
        Vector3(x=0.2, y=0.16, z=HEAD_HEIGHT_M),
        Vector3(x=1.5 * ARROW_M, y=0.035, z=0.035),
    )
    return [
        Marker(ns="head", type=Marker.SPHERE, pose=head.pose, scale=skull, **common),
        Marker(ns="direction", type=Marker.ARROW, pose=head.pose, scale=shaft, **common),
        Marker(ns="ears", type=Marker.CUBE, pose=head.pose, scale=EAR_TO_EAR, **common),
        _label(str(head.person), place, ns="label", **common),
        _lines(
            Marker.LINE_STRIP,
            place + _ring(np.array(head.distribution)),
            ns="distribution",
            **common,
        ),
    ]


def attention_markers(
    attention: Attention, poses: HeadPoses, things: Iterable[Target], header: Header
) -> list[Marker]:
    """Returns markers of the targets and looks, which replace all earlier ones.

    A line is the more opaque the likelier its target is.
    """
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    places = {person_target(head.person): head.position for head in poses.heads}
    watched = {head.target for head in attention.heads}
    for number, thing in enumerate(things):
        if (corners := thing.corners) is not None:
            places[thing.name] = middle = corners.mean(axis=0)
            colour = WATCHED if thing.name in watched else GREY
            common = {"header": header, "id": number, "color": colour, "lifetime": LIFETIME}
            top = np.append(middle[:2], corners[:, 2].max())
            markers.append(_lines(Marker.LINE_LIST, outline_of(corners), ns="target", **common))
            markers.append(_label(thing.name, top, ns="target_name", **common))
    for head in attention.heads:
        if head.target in places:
            red, green, blue = person_colour(str(head.person))
            colour = ColorRGBA(r=red, g=green, b=blue, a=max(0.3, head.probabilities[head.target]))
            ends = np.array([places[person_target(head.person)], places[head.target]])
            common = {"header": header, "id": _marker_id(head.person), "lifetime": LIFETIME}
            markers.append(_lines(Marker.LINE_LIST, ends, ns="attention", color=colour, **common))
    return markers


def conversation_markers(
    groups: Iterable[Episode], gestures: Iterable[Episode], poses: HeadPoses, header: Header
) -> list[Marker]:
    """Returns lines from each group's middle to its people, and a word over whoever has nodded."""
    places, markers = {head.person: head.position for head in poses.heads}, []
    common = {"header": header, "lifetime": LIFETIME}
    for number, group in enumerate(groups):
        if members := [places[p] - [0, 0, CHEST_M] for p in group.people if p in places]:
            ends = np.array([end for one in members for end in (np.mean(members, axis=0), one)])
            markers.append(
                _lines(Marker.LINE_LIST, ends, ns="group", id=number, color=GROUPED, **common)
            )
    for number, gesture in enumerate(gestures):
        if (place := places.get(gesture.people[0])) is not None:
            above = place + np.array([0, 0, TEXT_SIZE.z])
            markers.append(
                _label(gesture.kind, above, ns="gesture", id=number, color=WATCHED, **common)
            )
    return markers


def deletions(person: int, header: Header) -> list[Marker]:
    return [
        Marker(header=header, ns=ns, id=_marker_id(person), action=Marker.DELETE)
        for ns in HEAD_PARTS
    ]


def _ring(distribution: Array) -> Array:
    """Returns a closed curve that bulges where the head is likely to face."""
    classes = np.arange(0, circular.CLASSES + 1, RING_STEP) % circular.CLASSES
    radius = RING_M + RING_PEAK_M * distribution[classes] / max(distribution.max(), 0.01)
    yaw = circular.ANGLES[classes]
    return np.column_stack([radius * np.cos(yaw), radius * np.sin(yaw), np.zeros_like(yaw)])


def _lines(kind: int, points: Array, **fields: Any) -> Marker:
    return Marker(
        type=kind, points=[RCLPY.point(p) for p in points], scale=Vector3(x=0.015), **fields
    )


def _label(text: str, below: Array, **fields: Any) -> Marker:
    above = Pose(position=RCLPY.point(below + np.array([0, 0, 0.28])))
    return Marker(type=Marker.TEXT_VIEW_FACING, text=text, pose=above, scale=TEXT_SIZE, **fields)


def _marker_id(person: int) -> int:
    """Reads a person's number as a marker's id, which is signed."""
    return int(np.uint32(person).view(np.int32))
