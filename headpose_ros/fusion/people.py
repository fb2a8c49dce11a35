"""Tracks heads in the room and numbers them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from headpose_ros.fusion import matching
from headpose_ros.fusion.instants import Instant
from headpose_ros.fusion.motion import Motion
from headpose_ros.fusion.occlusion import hidden_shares
from headpose_ros.fusion.rays import Ray, intersect, stacked
from headpose_ros.geometry.camera import Viewpoint

LOST_S = 1.5
"""A person unseen for longer has left. Their number is not used again."""
COAST_S = 0.35
"""An unseen person is reported for this long at their predicted place."""
PROBATION = {1: 6, 2: 3}
"""How many instants in a row a newcomer must be seen, by the number of cameras that agree."""
CONVINCING = 0.7
"""The head probability at which one view counts on its own."""
SAME_PLACE_M = 0.17
"""Two heads cannot be closer."""
TORSO_RADIUS_M, TORSO_LENGTH_M = 0.28, 0.8
"""What turns up this close under a head is a part of that person."""
ARM_M = 0.75
REACH_M, REACH_M_PER_S = 0.35, 1.0
"""How far from their predicted place a person who was poorly seen may turn up."""
LONE_HANDICAP, HIDDEN_HANDICAP = 3.0, 5.0
"""Added to the matching cost of a head that at most one camera saw, and of a hidden one."""
LONE_HEIGHTS_M = (0.3, 2.4)
"""Where a newcomer whom only one camera sees has to be."""
LONE_DEPTH_DOUBT = 16.0
"""A lone view errs in depth alike in every frame, so repeating it must not build confidence."""


@dataclass(eq=False)
class Person:
    """Holds what is known about one tracked head, which has a number once it is confirmed."""

    motion: Motion
    rays: list[Ray] = field(default_factory=list)
    """Those of the latest instant."""
    number: int | None = None
    """None while on probation."""
    instants_seen: int = 0
    unseen_s: float = 0.0
    lone_s: float = 0.0
    """Since two cameras last saw the head."""


class PeopleTracker:
    """Follows people's heads through the room, from the cameras' rays."""

    def __init__(self) -> None:
        self.people: list[Person] = []
        self.next_number = 0

    def update(self, instant: Instant, dt: float) -> None:
        viewpoints = [views.viewpoint for views in instant.views]
        rays = [[Ray.of(views.viewpoint, view) for view in views.heads] for views in instant.views]
        self._predict(dt)
        self._claim(viewpoints, rays)
        self._explain_the_rest(viewpoints, [ray for of_camera in rays for ray in of_camera])
        for person in self.people:
            _correct(person, viewpoints)
        self._drop_failures()
        for person in self.people:
            if person.number is None and _has_passed_probation(
                person, viewpoints, instant.period_s
            ):
                person.number, self.next_number = self.next_number, self.next_number + 1

    def _predict(self, dt: float) -> None:
        for person in self.people:
            person.unseen_s += dt
            person.lone_s += dt
        self.people = [person for person in self.people if person.unseen_s <= LOST_S]
        for person in self.people:
            person.motion.predict(dt)

    def _claim(self, viewpoints: list[Viewpoint], rays: list[list[Ray]]) -> None:
        """Each known head takes the ray of each camera that passes through it."""
        if not self.people:
            return
        points = np.array([person.motion.position for person in self.people])
        covariances = np.array([person.motion.covariance for person in self.people])
        doubtful = np.array([len(p.rays) < 2 or p.number is None for p in self.people])
        claims: list[list[Ray]] = [[] for _ in self.people]
        shares = hidden_shares(np.array([viewpoint.position for viewpoint in viewpoints]), points)
        for hidden, of_camera in zip(shares, rays, strict=True):
            handicaps = LONE_HANDICAP * doubtful + HIDDEN_HANDICAP * hidden
            for index, ray in matching.assign_rays(
                of_camera, points, covariances, handicaps
            ).items():
                claims[index].append(ray)
        for person, claim in zip(self.people, claims, strict=True):
            person.rays = matching.without_outliers(claim)

    def _explain_the_rest(self, viewpoints: list[Viewpoint], rays: list[Ray]) -> None:
        """Spare rays that meet are someone found again, or someone new."""
        settled = {ray for person in self.people if len(person.rays) > 1 for ray in person.rays}
        spare = [ray for ray in rays if ray not in settled]
        for group in matching.group(spare):
            point, covariance = intersect(*stacked(group))
            strays = [person for person in self.people if len(person.rays) < 2]
            owner = min(strays, key=lambda person: _remoteness(person, group), default=None)
            if owner is None or _remoteness(owner, group) > 1:
                owner = Person(Motion(point, covariance))
                self.people.append(owner)
            for stray in strays:
                stray.rays = [ray for ray in stray.rays if ray not in group]
            owner.motion, owner.rays = Motion(point, covariance), group

        taken = {ray for person in self.people for ray in person.rays}
        for ray in spare:
            is_spare = ray not in taken and not self._may_be_a_hand(ray)
            if is_spare and _can_stand_alone(ray, viewpoints):
                self.people.append(Person(Motion(ray.point, ray.covariance), [ray]))

    def _drop_failures(self) -> None:
        """Newcomers who did not hold up, and the later of two heads in one place."""
        kept: list[Person] = []
        for person in sorted(self.people, key=lambda p: (p.number is None, -p.instants_seen)):
            if person.number is None and (person.unseen_s > 0 or self._is_in_a_torso(person)):
                continue
            places = np.array([other.motion.position for other in kept if other.unseen_s == 0])
            gaps = np.linalg.norm(places.reshape(-1, 3) - person.motion.position, axis=1)
            if person.unseen_s > 0 or gaps.min(initial=np.inf) > SAME_PLACE_M:
                kept.append(person)
        self.people = kept

    def _may_be_a_hand(self, ray: Ray) -> bool:
        """Tells whether this may be a well-seen person's hand, passing for a head further away."""
        eye, direction = ray.viewpoint.position, ray.view.sighting.ray
        offsets = (p.motion.position - eye for p in self.people if len(p.rays) > 1)
        return any(
            0 < offset @ direction < (ray.point - eye) @ direction
            and math.dist(offset, offset @ direction * direction) < ARM_M
            for offset in offsets
        )

    def _is_in_a_torso(self, newcomer: Person) -> bool:
        betters = [other for other in self.people if len(other.rays) >= len(newcomer.rays)]
        offsets = (other.motion.position - newcomer.motion.position for other in betters)
        return any(
            math.hypot(x, y) < TORSO_RADIUS_M and SAME_PLACE_M < z < TORSO_LENGTH_M
            for x, y, z in offsets
        )


def _correct(person: Person, viewpoints: Sequence[Viewpoint]) -> None:
    if len(person.rays) == 1:
        (ray,) = person.rays
        doubted = person.lone_s > LOST_S or person.number is None
        if doubted and not _is_convincing(ray) and _others_look(ray, viewpoints):
            person.rays = []  # it may have slid onto a lamp
            return
        along = np.outer(ray.view.sighting.ray, ray.view.sighting.ray)
        person.motion.correct(ray.point, ray.covariance + LONE_DEPTH_DOUBT * along @ ray.covariance)
    elif person.rays:
        person.motion.correct(*intersect(*stacked(person.rays)))
        person.lone_s = 0.0
    if person.rays:
        person.unseen_s = 0.0
        person.instants_seen += 1


def _has_passed_probation(person: Person, viewpoints: Sequence[Viewpoint], period_s: float) -> bool:
    if len(person.rays) == 1 and _others_look(person.rays[0], viewpoints):
        return False
    if not any(map(_is_convincing, person.rays)):
        return False
    if period_s > LOST_S and len(person.rays) == min(2, len(viewpoints)):
        return all(map(_is_convincing, person.rays))  # stills offer no second chance
    return person.instants_seen >= PROBATION.get(len(person.rays), 1)


def _remoteness(person: Person, group: list[Ray]) -> float:
    """Returns a distance that is at most 1 where the rays can be this person's."""
    gap = np.linalg.norm(intersect(*stacked(group))[0] - person.motion.position)
    reach = REACH_M + REACH_M_PER_S * min(person.lone_s, LOST_S)
    shares_a_ray = any(ray in group for ray in person.rays)
    return float(gap / reach * (0.5 if shares_a_ray else 1) * (1.5 if person.number is None else 1))


def _is_convincing(ray: Ray) -> bool:
    return ray.view.sighting.probability >= CONVINCING


def _can_stand_alone(ray: Ray, viewpoints: Sequence[Viewpoint]) -> bool:
    lowest, highest = LONE_HEIGHTS_M
    is_plausible = lowest < ray.point[2] < highest or not ray.viewpoint.knows_floor
    return is_plausible and _is_convincing(ray) and not _others_look(ray, viewpoints)


def _others_look(ray: Ray, viewpoints: Sequence[Viewpoint]) -> bool:
    """Tells whether another camera covers the place, given how uncertain its depth is."""
    offset = ray.point - ray.viewpoint.position
    places = [ray.viewpoint.position + share * offset for share in (0.8, 1.0, 1.2)]
    return any(other.camera != ray.camera and any(map(other.sees, places)) for other in viewpoints)
