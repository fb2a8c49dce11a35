"""What fusion knows about the room at one instant."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.directions import Direction
from headpose_ros.fusion.instants import Instant
from headpose_ros.fusion.motion import Motion
from headpose_ros.fusion.occlusion import hidden_shares
from headpose_ros.fusion.rules import Witness
from headpose_ros.geometry import angles
from headpose_ros.observations import HeadPosition, HeadView

GIVEN_COVARIANCE = 0.02**2 * np.eye(3)


@dataclass(frozen=True, eq=False)
class Located:
    """Holds a person's place, with their views by camera."""

    person: int
    position: Array
    covariance: Array
    velocity: Array
    views: dict[str, HeadView]


@dataclass(frozen=True, eq=False)
class Scene:
    """Holds everyone's place and direction at one instant."""

    stamp_ns: int
    heads: list[Located]
    directions: dict[int, Direction]
    """By person."""
    witnesses: dict[int, dict[str, Witness]]


class GivenPeople:
    """Passes on the positions from the user's tracker, and adds their velocities."""

    def __init__(self) -> None:
        self._motions: dict[int, Motion] = {}

    def update(self, instant: Instant, dt: float) -> list[Located]:
        """Returns the heads as they were at the instant's own stamp."""
        heads: dict[int, Located] = {}
        for views in sorted(instant.views, key=lambda views: views.stamp_ns):
            for view in views.heads:
                if given := view.sighting.given:
                    heads[given.person] = heads.get(given.person) or self._located(given, dt)
                    heads[given.person].views[views.viewpoint.camera] = view
        self._motions = {person: self._motions[person] for person in heads}
        return list(heads.values())

    def _located(self, head: HeadPosition, dt: float) -> Located:
        if motion := self._motions.get(head.person):
            motion.predict(dt)
            motion.correct(head.position, GIVEN_COVARIANCE)
        else:
            motion = self._motions[head.person] = Motion(head.position, GIVEN_COVARIANCE)
        return Located(head.person, head.position, np.zeros((3, 3)), motion.velocity, {})


def witnesses(instant: Instant, heads: Sequence[Located]) -> list[dict[str, Witness]]:
    """Returns each head's views by camera, with how far the other people hide it in them."""
    places = np.array([head.position for head in heads]).reshape(-1, 3)
    cameras = {views.viewpoint.camera: views.viewpoint.position for views in instant.views}
    shares = hidden_shares(np.array(list(cameras.values())), places)
    hidden = dict(zip(cameras, shares.tolist(), strict=True))
    return [
        {camera: Witness(view, hidden[camera][index]) for camera, view in head.views.items()}
        for index, head in enumerate(heads)
    ]


def by_view_of_face(seen_by: dict[str, Witness], yaw: float, tilt: float) -> tuple[str, ...]:
    """Cameras from the most frontal view to the least (Benfold section 1); hidden heads last."""
    face = angles.direction(yaw, np.nan_to_num(tilt))
    ranks = {c: (w.hidden > 0.5, face @ w.view.sighting.ray) for c, w in seen_by.items()}
    return tuple(sorted(ranks, key=ranks.__getitem__))
