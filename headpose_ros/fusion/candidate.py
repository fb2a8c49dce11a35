"""What may be a person: a place in the room, and the rays that pass through it."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.appearance import MEMORY_S, Wardrobe
from headpose_ros.fusion.motion import Motion
from headpose_ros.fusion.pictures import flatness
from headpose_ros.observations import Sighting
from headpose_ros.views.rays import ALONG_SHARE, Ray

FIRST_LOG_ODDS, SETTLING_S = -3.0, 0.15
"""Where a candidate's odds start, and the time constant with which they follow the evidence."""
LATELY_S = 2.0
"""A camera's track may slide onto a thing, so what spoke for it before fades in this time."""
PLAIN_SHARE = 0.1
FIRM_SUPPORT = 1.5
"""A place is known from two likely sightings, and not from one that crosses a doubtful one."""


@dataclass(eq=False)
class Candidate:
    """Holds what is known about one head, which gets a number once it probably exists."""

    motion: Motion
    rays: dict[str, Ray] = field(default_factory=dict)
    """By camera, from each one's latest image."""
    tracks: dict[str, int] = field(default_factory=dict)
    """The number under which each camera has last seen it."""
    sizes: dict[str, float] = field(default_factory=dict)
    """Its true distance over that by size in each camera, learned while it is triangulated."""
    log_odds: float = FIRST_LOG_ODDS
    """That it is a person."""
    evidence: float = 0.0
    """What the cameras said last, which those odds follow."""
    flatness: float | None = None
    """A running mean of the log odds that it is a picture, by the directions that cameras read."""
    walks: dict[str, tuple[Sighting, Array]] = field(default_factory=dict)
    """By camera, its last sighting and the way that it has lately come, in head heights."""
    number: int | None = None
    is_new: bool = True
    """It was made at this instant."""
    unseen_s: float = 0.0
    """For a person, since the last sighting that was believed."""
    lone_s: float = math.inf
    """Since it was last triangulated."""
    believed_s: float = 0.0
    """Since its log odds were first positive."""
    hidden: dict[str, float] = field(default_factory=dict)
    """By camera, from 0 to 1, how far people stood in front of it at the last instant."""
    wardrobe: Wardrobe = field(default_factory=Wardrobe)

    @property
    def covariance(self) -> Array:
        """Of its place. A head of unknown size stays uncertain in depth for good."""
        if len(self.rays) != 1 or self.sizes:
            return self.motion.covariance
        (ray,) = self.rays.values()
        along = ALONG_SHARE * ray.depth * ray.view.sighting.ray
        return np.asarray(self.motion.covariance + along[:, None] * along)

    @property
    def is_person(self) -> bool:
        return self.number is not None

    @property
    def exists(self) -> bool:
        return self.is_person and self.log_odds > 0

    @property
    def is_triangulated(self) -> bool:
        return self.exists and self.support() >= FIRM_SUPPORT

    @property
    def walked_heads(self) -> float:
        return max((math.hypot(*way.tolist()) for _, way in self.walks.values()), default=0.0)

    def support(self, without: str = "") -> float:
        """Returns the summed probabilities of the sightings, without one camera's."""
        return sum([r.view.sighting.probability for c, r in self.rays.items() if c != without])

    def is_plain_to(self, camera: str) -> bool:
        """Whether nobody stands in front, whose clothes the camera would take for its own."""
        return self.hidden[camera] < PLAIN_SHARE

    def owns(self, ray: Ray) -> bool:
        return self.tracks.get(ray.camera) == ray.view.sighting.track

    def wait(self, elapsed_s: float) -> None:
        self.unseen_s += elapsed_s
        self.lone_s += elapsed_s
        self.is_new = False
        for _, way in self.walks.values():
            way *= math.exp(-elapsed_s / LATELY_S)

    def keep_rays_of(self, cameras: Collection[str]) -> None:
        self.rays = {camera: ray for camera, ray in self.rays.items() if camera in cameras}

    def distrust_track(self, camera: str) -> None:
        self.tracks.pop(camera, None)

    def take(self, rays: list[Ray]) -> None:
        for ray in rays:
            self.rays[ray.camera], self.tracks[ray.camera] = ray, ray.view.sighting.track
            self._note_walk(ray.camera, ray.view.sighting)
        if self.exists or not self.is_person:
            self.unseen_s = 0.0

    def _note_walk(self, camera: str, now: Sighting) -> None:
        last, way = self.walks.get(camera) or (now, np.zeros(3))
        if last.track == now.track:
            way += (now.ray - last.ray) / max(last.angular_size, now.angular_size)
        self.walks[camera] = replace(now, appearance=None), way

    def learn_size(self, camera: str, size: float, step: float) -> None:
        known = self.sizes.get(camera, 1.0)
        self.sizes[camera] = known + step * (size - known)

    def learn_flatness(self, period_s: float) -> None:
        if (now := flatness([ray.view for ray in self.rays.values()])) is not None:
            known = now if self.flatness is None else self.flatness
            self.flatness = known + min(1, period_s / MEMORY_S) * (now - known)

    def hide(self, shares: dict[str, float]) -> None:
        self.hidden = shares

    def weigh(self, evidence: float, period_s: float) -> None:
        """Moves the log odds towards what the cameras say now. While unseen, they stay."""
        if self.rays:
            self.evidence = evidence
            self.log_odds += (1 - math.exp(-period_s / SETTLING_S)) * (evidence - self.log_odds)
            if self.log_odds > 0 or self.is_person:
                self.believed_s += period_s
            if self.log_odds > 0 and self.support() >= FIRM_SUPPORT:
                self.lone_s = 0.0

    def name(self, number: int) -> None:
        self.number = number

    def succeed(self, earlier: "Candidate") -> None:
        """Turns out to be someone from before, which is not asked again."""
        self.number, self.wardrobe, self.believed_s = earlier.number, earlier.wardrobe, math.inf
