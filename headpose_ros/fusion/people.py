"""Follows people's heads through the room, from the cameras' rays."""

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion import matching
from headpose_ros.fusion.camera_memory import CameraMemory
from headpose_ros.fusion.candidate import Candidate, Odds
from headpose_ros.fusion.existence import evidence
from headpose_ros.fusion.instants import Instant
from headpose_ros.fusion.motion import Motion
from headpose_ros.fusion.numbers import Numbers
from headpose_ros.fusion.occlusion import hidden_shares, passing_distances
from headpose_ros.fusion.rays import intersect, stacked
from headpose_ros.room.space import Space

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

    def __init__(self, remember_s: float, space: Space, odds: Odds) -> None:
        self.candidates: list[Candidate] = []
        self.numbers = Numbers(remember_s)
        self.space, self._odds, self._keeps_appearance = space, odds, remember_s > 0
        self._cameras: dict[str, CameraMemory] = {}

    def update(self, instant: Instant, dt: float) -> list[Candidate]:
        """Returns the people who are there at this instant."""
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
        claims = matching.claims(self.candidates, rays, self._hidden())
        for group in claims.unclaimed:
            newcomer = Candidate(Motion(*intersect(*stacked(group))))
            self.candidates.append(newcomer)
            claims.of[newcomer] = group
        pending = self._live().keys() - rays.keys()
        for candidate in self.candidates:
            candidate.rays = {c: ray for c, ray in candidate.rays.items() if c in pending}
            if own := claims.of.get(candidate):
                candidate.follow(own, self._cameras)
        self.candidates = [c for c in self.candidates if c.rays or c.is_person]

        # Which candidates are people, and who are they?
        if self.candidates:
            self._weigh(instant.period_s)
        for candidate in list(self.candidates):
            self._number(candidate)

        # The cameras learn which of their sightings were clutter.
        holders = {ray: c for c in self.candidates for ray in c.rays.values()}
        for views, of_camera in zip(instant.views, rays.values(), strict=True):
            is_clutter = [ray in holders and holders[ray].is_clutter_in(ray) for ray in of_camera]
            self._cameras[views.viewpoint.camera].learn_clutter(views, is_clutter)
        return [c for c in self.candidates if c.exists and (c.rays or c.unseen_s <= COAST_S)]

    def forget_everyone(self) -> None:
        self.candidates, self.numbers.absent, self._cameras = [], [], {}

    def _predict(self, dt: float) -> None:
        for camera in self._cameras.values():
            camera.silent_s += dt
        self.numbers.absent += [
            c for c in self.candidates if c.is_person and c.unseen_s + dt > LOST_S
        ]
        self.numbers.wait(dt)
        self.candidates = [c for c in self.candidates if c.unseen_s + dt <= LOST_S]
        for person in self.numbers.absent:
            person.rays = {}
        for candidate in self.candidates:
            candidate.unseen_s += dt
            candidate.age_s += dt
            candidate.lone_s += dt
            candidate.motion.predict(dt)

    def _live(self) -> dict[str, CameraMemory]:
        return {
            name: camera
            for name, camera in self._cameras.items()
            if camera.silent_s <= max(COAST_S, SILENT_PERIODS * min(camera.period_s, LOST_S))
        }

    def _hidden(self) -> dict[str, Array]:
        """Returns, by camera, how far people hide each candidate."""
        live = self._live()
        eyes = np.array([camera.viewpoint.position for camera in live.values()])
        places = np.reshape([c.motion.position for c in self.candidates], (-1, 3))
        is_solid = np.array([c.exists for c in self.candidates], bool)
        return dict(zip(live, hidden_shares(eyes, places, is_solid), strict=True))

    def _distrust_crossing_tracks(self) -> None:
        """Where two people are in line, a camera's track may pass from one to the other."""
        people = [candidate for candidate in self.candidates if candidate.exists]
        places = np.reshape([person.motion.position for person in people], (-1, 3))
        eyes = np.array([camera.viewpoint.position for camera in self._cameras.values()])
        is_in_line = passing_distances(eyes, places, places) < CROSSING_M
        for camera, counts in zip(self._cameras, is_in_line.sum(axis=-1), strict=True):
            for index in np.flatnonzero(counts > 1):
                people[index].tracks.pop(camera, None)

    def _weigh(self, period_s: float) -> None:
        live, hidden, odds = self._live(), self._hidden(), self._odds
        viewpoints = [camera.viewpoint for camera in live.values()]
        totals = evidence(
            self.candidates, viewpoints, np.array(list(hidden.values())), self.space, odds
        )
        for index, (candidate, total) in enumerate(zip(self.candidates, totals, strict=True)):
            candidate.weigh(total, period_s, odds)
            if not self._keeps_appearance:
                continue
            for camera, ray in candidate.rays.items():
                appearance, memory = ray.view.sighting.appearance, live[camera]
                if appearance is not None and not memory.silent_s and hidden[camera][index] < 0.1:
                    candidate.wardrobe.learn(camera, appearance, memory.period_s)

    def _number(self, candidate: Candidate) -> None:
        if not candidate.rays or candidate.log_odds <= 0:
            return
        if candidate.is_person and candidate.believed_s > NEWCOMER_S:
            return
        earlier, probability = self.numbers.earlier_self(candidate, self.candidates)
        if earlier and probability > CERTAINTY:
            for listed in (self.numbers.absent, self.candidates):
                listed[:] = [other for other in listed if other is not earlier]
            candidate.number, candidate.wardrobe = earlier.number, earlier.wardrobe
            candidate.believed_s += NEWCOMER_S
        elif not candidate.is_person:
            may_become_sure = candidate.wardrobe and probability > DOUBT
            if not may_become_sure or candidate.believed_s > HESITATION_S:
                candidate.number = self.numbers.new()
