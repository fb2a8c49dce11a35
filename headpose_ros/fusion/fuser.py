"""The third stage: the views of all cameras in, one pose per person out."""

import math

import numpy as np

from headpose_ros.fusion.candidate import Candidate
from headpose_ros.fusion.directions import Directions, Tuning
from headpose_ros.fusion.people import LOST_S, PeopleTracker
from headpose_ros.fusion.pictures import StillHeads, breathless_in
from headpose_ros.fusion.rules import Witness
from headpose_ros.fusion.scene import GivenPeople, Located, Scene, by_view_of_face
from headpose_ros.fusion.smoother import Smoother
from headpose_ros.geometry import circular
from headpose_ros.observations import SECOND, HeadPose, HeadPoses
from headpose_ros.room.space import Space
from headpose_ros.settings import Settings, Smoothing
from headpose_ros.views.instants import Instant


class Fuser:
    """Turns the views of all cameras into a pose per person and instant."""

    def __init__(
        self, settings: Settings, space: Space | None = None, tuning: Tuning | None = None
    ) -> None:
        self.tracker = PeopleTracker(settings.remember_s, space or Space())
        self._given, self.still = GivenPeople(), StillHeads()
        self._directions = Directions(settings, tuning)
        self._smoother = Smoother(self._directions.hmm)
        self._looks_ahead = settings.smoothing == Smoothing.LAG
        self._stamp_ns, self._shots = 0, dict[str, int]()

    def add(self, instant: Instant) -> list[HeadPoses]:
        """Returns this instant's poses, or with `smoothing: lag` those of earlier ones."""
        scenes = []
        shots = {views.viewpoint.camera: views.viewpoint.shot for views in instant.views}
        is_cut = (
            len(self._shots) == 1 and shots.keys() == self._shots.keys() and shots != self._shots
        )
        self._shots |= shots
        if instant.after_jump or is_cut:
            scenes += self._smoother.flush()
            self._forget_everyone()
        scene = self._fuse(instant)
        return self._poses(scenes + (self._smoother.add(scene) if self._looks_ahead else [scene]))

    def flush(self) -> list[HeadPoses]:
        return self._poses(self._smoother.flush())

    def remarks(self) -> list[str]:
        return self.still.remarks()

    def _forget_everyone(self) -> None:
        self.tracker.forget_everyone()
        self._directions.forget(math.inf)

    def _fuse(self, instant: Instant) -> Scene:
        dt, self._stamp_ns = abs(instant.stamp_ns - self._stamp_ns) / SECOND, instant.stamp_ns

        # Who is where: as the user's tracker says, or else as the rays do.
        heads = self._given.update(instant, dt) or self._tracked(instant, dt)
        heads.sort(key=lambda head: head.person)

        # Which way each of them faces.
        directions = self._directions.update(
            instant.stamp_ns, {h.person: h.witnesses for h in heads}
        )
        self._directions.forget(instant.stamp_ns - LOST_S * SECOND)
        return Scene(instant.stamp_ns, heads, directions)

    def _tracked(self, instant: Instant, dt: float) -> list[Located]:
        now = {view for views in instant.views for view in views.heads}
        return [
            Located(
                number,
                person.motion.position,
                person.covariance,
                person.motion.velocity,
                [
                    Witness(ray.view, person.hidden[camera], camera)
                    for camera, ray in person.rays.items()
                    if ray.view in now
                ],
            )
            for number, person in self._reported(instant, dt).items()
        ]

    def _reported(self, instant: Instant, dt: float) -> dict[int, Candidate]:
        people = {p.number: p for p in self.tracker.update(instant, dt) if p.number is not None}
        for number, person in people.items():
            self.still.note(number, breathless_in(person.rays.values()))
        return people

    def _poses(self, scenes: list[Scene]) -> list[HeadPoses]:
        return [HeadPoses(s.stamp_ns, _head_poses(s) if s.heads else ()) for s in scenes]


def _head_poses(scene: Scene) -> tuple[HeadPose, ...]:
    directions = [scene.directions[head.person] for head in scene.heads]
    yaws = [circular.mode(direction.belief) for direction in directions]  # Voit eq. 4
    beliefs, stds = np.array([d.belief for d in directions]), np.array([d.std for d in directions])
    distributions = circular.with_spread(beliefs, np.array(yaws), stds)
    return tuple(
        HeadPose(
            person=head.person,
            position=head.position,
            position_covariance=head.covariance,
            yaw=yaw,
            yaw_std=circular.spread(distribution, yaw),
            tilt=direction.tilt,
            distribution=distribution,
            cameras=by_view_of_face(head.witnesses, yaw, direction.tilt),
            roll=direction.roll,
            velocity=head.velocity,
            seen_yaw=math.nan
            if direction.observation is None
            else circular.mode(direction.observation),
            seen_tilt=direction.seen_tilt,
        )
        for head, direction, yaw, distribution in zip(
            scene.heads, directions, yaws, distributions, strict=True
        )
    )
