"""Follows people's heads through the room, from the cameras' rays."""

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion import matching, motion
from headpose_ros.fusion.appearance import Wardrobe
from headpose_ros.fusion.camera_memory import CameraMemory
from headpose_ros.fusion.candidate import Candidate
from headpose_ros.fusion.existence import Cues, evidence
from headpose_ros.fusion.following import follow
from headpose_ros.fusion.motion import Motion
from headpose_ros.fusion.numbers import Numbers
from headpose_ros.fusion.occlusion import hiding, passing_distances
from headpose_ros.room.space import Space
from headpose_ros.views.instants import Instant
from headpose_ros.views.rays import intersect, stacked

LOST_S = 1.5
"""Someone unseen for longer is no longer followed, and only their appearance can tell them."""
COAST_S = 0.35
"""An unseen person is reported for this long at their predicted place."""
CERTAINTY = 0.8
"""At which someone gets a number back. Below it, a new one is better than someone else's."""
DOUBT, HESITATION_S = 0.15, 0.4
"""A newcomer who is this likely to be someone from before waits for so long for a number."""
NEWCOMER_S = 3.0
"""For this long, a new number can still turn out to be an old one."""
CROSSING_M = 0.3
SILENT_PERIODS = 2.5


class PeopleTracker:
    """Keeps the candidates of a room, and numbers those that are probably people."""

    def __init__(self, remember_s: float, space: Space) -> None:
        self.candidates: list[Candidate] = []
        self.numbers = Numbers(remember_s)
        self.space, self._keeps_appearance = space, remember_s > 0
        self.weighed: tuple[list[Candidate], Cues] | None = None
        """The candidates that were last weighed, and why they came out as they did."""
        self._cameras: dict[str, CameraMemory] = {}

    def update(self, instant: Instant, dt: float) -> list[Candidate]:
        """Returns the people who are there at this instant."""
        self.weighed = None  # or it would keep the appearance of the last to leave
        self._predict(dt)
        for views in instant.views:
            if (camera := views.viewpoint.camera) not in self._cameras:
                self._cameras[camera] = CameraMemory(views.viewpoint, instant.period_s)
        rays = {
            views.viewpoint.camera: self._cameras[views.viewpoint.camera].rays(
                views, len(self._cameras) == 1
            )
            for views in instant.views
        }

        # Whose is each ray? What is nobody's becomes a new candidate.
        self._distrust_crossing_tracks()
        claims = matching.claims(self.candidates, rays)
        for group in claims.unclaimed:
            newcomer = Candidate(Motion(*intersect(*stacked(group))))
            self.candidates.append(newcomer)
            claims.of[newcomer] = group
        pending = self._live().keys() - rays.keys()
        for candidate in self.candidates:
            candidate.keep_rays_of(pending)
        follow(claims.of, self._cameras)
        self.candidates = [c for c in self.candidates if c.rays or c.is_person]

        # Which candidates are people, and who are they?
        if self.candidates:
            self._judge(instant.period_s)
        return [c for c in self.candidates if c.exists and (c.rays or c.unseen_s <= COAST_S)]

    def forget_everyone(self) -> None:
        self.candidates, self.numbers.absent, self._cameras = [], [], {}
        self.weighed = None

    def _predict(self, dt: float) -> None:
        for camera in self._cameras.values():
            camera.silent_s += dt
        self.numbers.absent += [
            c for c in self.candidates if c.is_person and c.unseen_s + dt > LOST_S
        ]
        self.numbers.wait(dt)
        self.candidates = [c for c in self.candidates if c.unseen_s + dt <= LOST_S]
        for person in self.numbers.absent:
            person.keep_rays_of(())
        for candidate in self.candidates:
            candidate.wait(dt)
        motion.predict([candidate.motion for candidate in self.candidates], dt)

    def _live(self) -> dict[str, CameraMemory]:
        return {
            name: camera
            for name, camera in self._cameras.items()
            if camera.silent_s <= max(COAST_S, SILENT_PERIODS * min(camera.period_s, LOST_S))
        }

    def _distrust_crossing_tracks(self) -> None:
        """Where two people are in line, a camera's track may pass from one to the other."""
        people = [candidate for candidate in self.candidates if candidate.exists]
        if len(people) < 2:
            return
        places = np.array([person.motion.position for person in people])
        eyes = np.array([camera.viewpoint.position for camera in self._cameras.values()])
        is_in_line = passing_distances(eyes, places, places) < CROSSING_M
        for camera, counts in zip(self._cameras, is_in_line.sum(axis=-1).tolist(), strict=True):
            for person, count in zip(people, counts, strict=True):
                if count > 1:
                    person.distrust_track(camera)

    def _judge(self, period_s: float) -> None:
        live, candidates = self._live(), list(self.candidates)
        viewpoints = [camera.viewpoint for camera in live.values()]
        eyes = np.array([viewpoint.position for viewpoint in viewpoints])
        covers = hiding(eyes, np.array([candidate.motion.position for candidate in candidates]))

        def hidden_by_people() -> Array:
            shares = (covers * [candidate.exists for candidate in candidates]).max(axis=-1)
            for candidate, own in zip(candidates, shares.T.tolist(), strict=True):
                candidate.hide(dict(zip(live, own, strict=True)))
            return np.asarray(shares)

        for candidate in candidates:
            candidate.learn_flatness(period_s)
        cues, totals = evidence(candidates, viewpoints, hidden_by_people(), self.space)
        self.weighed = candidates, cues
        for candidate, total in zip(candidates, totals.tolist(), strict=True):
            candidate.weigh(total, period_s)
        if self._keeps_appearance:
            self._learn_appearances(live)
        for candidate in candidates:
            self._number(candidate)
        hidden_by_people()  # some have only now become people

    def _learn_appearances(self, live: dict[str, CameraMemory]) -> None:
        Wardrobe.learn(
            [
                (candidate.wardrobe, camera, appearance, live[camera].period_s)
                for candidate in self.candidates
                for camera, ray in candidate.rays.items()
                if (appearance := ray.view.sighting.appearance) is not None
                and not live[camera].silent_s
                and candidate.is_plain_to(camera)
            ]
        )

    def _number(self, candidate: Candidate) -> None:
        if not candidate.rays or candidate.log_odds <= 0:
            return
        if candidate.is_person and candidate.believed_s > NEWCOMER_S:
            return
        earlier, probability = self.numbers.earlier_self(candidate, self.candidates)
        if earlier and probability > CERTAINTY:
            for listed in (self.numbers.absent, self.candidates):
                listed[:] = [other for other in listed if other is not earlier]
            candidate.succeed(earlier)
        elif not candidate.is_person:
            may_become_sure = candidate.wardrobe and probability > DOUBT
            if not may_become_sure or candidate.believed_s > HESITATION_S:
                candidate.name(self.numbers.new())
