"""What fusion knows about the room at one instant."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion import motion
from headpose_ros.fusion.directions import Direction
from headpose_ros.fusion.motion import Motion
from headpose_ros.fusion.occlusion import hidden_shares
from headpose_ros.fusion.rules import Witness
from headpose_ros.geometry import angles
from headpose_ros.observations import HeadView
from headpose_ros.views.instants import Instant

GIVEN_COVARIANCE = 0.02**2 * np.eye(3)


@dataclass(frozen=True, eq=False)
class Located:
    """Holds a person's place, with their views."""

    person: int
    position: Array
    covariance: Array
    velocity: Array
    witnesses: list[Witness]


@dataclass(frozen=True, eq=False)
class Scene:
    """Holds everyone's place and direction at one instant."""

    stamp_ns: int
    heads: list[Located]
    directions: dict[int, Direction]
    """By person."""


class GivenPeople:
    """Passes on the positions from the user's tracker, and adds their velocities."""

    def __init__(self) -> None:
        self._motions: dict[int, Motion] = {}

    def update(self, instant: Instant, dt: float) -> list[Located]:
        """Returns the heads as they were at the instant's own stamp."""
        places: dict[int, Array] = {}
        views_of: dict[int, dict[int, HeadView]] = defaultdict(dict)
        for index, views in sorted(enumerate(instant.views), key=lambda pair: pair[1].stamp_ns):
            for view in views.heads:
                if given := view.sighting.given:
                    places.setdefault(given.person, given.position)
                    views_of[given.person][index] = view
        self._follow(places, dt)
        if not places:
            return []
        viewpoints = [views.viewpoint for views in instant.views]
        eyes = np.array([viewpoint.position for viewpoint in viewpoints])
        shares = hidden_shares(eyes, np.array(list(places.values()))).T.tolist()
        return [
            Located(
                person,
                place,
                np.zeros((3, 3)),
                self._motions[person].velocity,
                [Witness(v, hidden[i], viewpoints[i].camera) for i, v in views_of[person].items()],
            )
            for (person, place), hidden in zip(places.items(), shares, strict=True)
        ]

    def _follow(self, places: dict[int, Array], dt: float) -> None:
        known = {person: self._motions[person] for person in places if person in self._motions}
        if motions := list(known.values()):
            motion.predict(motions, dt)
            motion.correct(motions, np.array([places[p] for p in known]), GIVEN_COVARIANCE)
        self._motions = {p: known.get(p) or Motion(places[p], GIVEN_COVARIANCE) for p in places}


def by_view_of_face(witnesses: Sequence[Witness], yaw: float, tilt: float) -> tuple[str, ...]:
    """Cameras from the most frontal view to the least (Benfold section 1); hidden heads last."""
    face = angles.direction(yaw, 0.0 if math.isnan(tilt) else tilt)
    ranked = sorted(witnesses, key=lambda w: (w.hidden > 0.5, float(face.dot(w.view.sighting.ray))))
    return tuple(witness.camera for witness in ranked)
