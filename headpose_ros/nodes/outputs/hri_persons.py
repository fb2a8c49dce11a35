"""The persons of ROS4HRI: anonymous ones of our own, unless a person manager runs."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from hri_msgs.msg import IdsList
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.exceptions import InvalidTopicNameException
from rclpy.publisher import Publisher
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Bool, Float32, Header, String

from headpose_ros.nodes.plumbing.base import LATCHED, RELIABLE, StageNode
from headpose_ros.nodes.plumbing.transforms import LISTEN_S


class Persons:
    """Knows the person of each face. Two managers would erase each other's lists."""

    def __init__(self, node: StageNode, humans: str) -> None:
        self._node, self._seconds, self._topic = node, 0, f"{humans}/persons"
        self._lists: list[Publisher] = []
        """Empty while someone else manages the persons, or may."""
        self._own: dict[str, list[Publisher]] = {}
        self._theirs: dict[str, Any] = {}
        self._faces: dict[str, str] = {}
        """By person."""
        # hri_person_manager latches its list, and sends only changes. Others may not latch.
        for qos in (LATCHED, qos_profile_sensor_data):
            node.create_subscription(IdsList, f"{self._topic}/tracked", self._follow, qos)
        node.every(1.0, self._look_for_a_manager)

    def id_of(self, face: str) -> str:
        """Returns an empty id for a face that has no person."""
        return next((person for person, own in self._faces.items() if own == face), "")

    def publish(self, header: Header, persons: Mapping[str, str]) -> Mapping[str, str]:
        """Takes each face's person. Returns those that are published as ours."""
        if not self._lists:
            return {}
        self._keep_only(set(persons.values()))
        for face, person in persons.items():
            if person not in self._own:
                self._introduce(person, face)
            self._own[person][-1].publish(Float32(data=1.0))
        for publisher in self._lists:
            publisher.publish(IdsList(header=header, ids=list(persons.values())))
        return persons

    def _introduce(self, person: str, face: str) -> None:
        create, topic = self._node.passing_publisher, f"{self._topic}/{person}"
        anonymous = create(Bool, f"{topic}/anonymous", LATCHED)
        face_id = create(String, f"{topic}/face_id", LATCHED)
        anonymous.publish(Bool(data=True))
        face_id.publish(String(data=face))
        self._own[person] = [
            anonymous,
            face_id,
            create(Float32, f"{topic}/location_confidence", RELIABLE),
        ]
        self._faces[person] = face

    def _keep_only(self, persons: set[str]) -> None:
        for person in self._own.keys() - persons:
            del self._faces[person]
            for publisher in self._own.pop(person):
                self._node.destroy_publisher(publisher)

    def _look_for_a_manager(self) -> None:
        self._seconds += 1
        has_manager = self._node.count_publishers(f"{self._topic}/tracked") > bool(self._lists)
        if has_manager and self._lists:
            self._keep_only(set())
            while self._lists:
                self._node.destroy_publisher(self._lists.pop())
        elif not has_manager and not self._lists and self._seconds >= LISTEN_S:
            self._follow(IdsList())
            topics = (f"{self._topic}/{name}" for name in ("known", "tracked"))
            self._lists = [self._node.create_publisher(IdsList, t, LATCHED) for t in topics]

    def _follow(self, tracked: IdsList) -> None:
        """Learns from a manager which face each of its persons has."""
        if self._lists:
            return
        for person in self._theirs.keys() - set(tracked.ids):
            self._node.destroy_subscription(self._theirs.pop(person))
            self._faces.pop(person, None)
        for person in set(tracked.ids) - self._theirs.keys():
            with suppress(InvalidTopicNameException):
                self._theirs[person] = self._node.create_subscription(
                    String,
                    f"{self._topic}/{person}/face_id",
                    partial(self._note_face, person),
                    LATCHED,
                    callback_group=ReentrantCallbackGroup(),
                )

    def _note_face(self, person: str, face: String) -> None:
        self._faces[person] = face.data
