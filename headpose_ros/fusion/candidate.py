"""What may be a person: a place in the room, and the rays that pass through it."""

import math
from dataclasses import dataclass, field

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.appearance import Wardrobe
from headpose_ros.fusion.motion import Motion
from headpose_ros.fusion.rays import ALONG_SHARE, Ray

FIRST_LOG_ODDS, DENIED_LOG_ODDS = -3.0, -3.0
BEYOND_CLUTTER = 0.99
FIRM_SUPPORT = 1.5
"""A place is known from two likely sightings, and not from one that crosses a doubtful one."""


@dataclass(frozen=True)
class Odds:
    """Holds the tracker's constants. `python -m benchmarks tracker_tuning` checks five."""

    newcomer: float = -0.5
    """Before any camera has spoken."""
    surest: float = 2.0
    """The most that one sighting counts, since networks can be sure and wrong. One camera that
    plainly sees nobody there outweighs it."""
    crossing: float = 3.0
    """For each further ray through the same place."""
    detection: float = 0.85
    """The probability that a camera finds a head that it can see."""
    still: float = 1.0
    clutter: float = 2.5
    """Against a sighting that has never stirred, and against one on known clutter."""
    most_credit: float = 5.0
    spending_s: float = 5.0
    """Credit fades in this time, divided by the doubt of the candidate's best sighting."""
    settling_s: float = 0.15
    """The time constant with which a candidate's odds follow the evidence."""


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
    credit: float = 0.0
    """The best log odds that it has had. Whoever was plainly a person is given the benefit."""
    is_alive: bool = False
    """It has stirred, or looked more like a head than clutter does."""
    number: int | None = None
    unseen_s: float = 0.0
    """For a person, since the last sighting that was believed."""
    lone_s: float = math.inf
    """Since it was last triangulated."""
    age_s: float = 0.0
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
    def is_triangulated(self) -> bool:
        return self.exists and self.support() >= FIRM_SUPPORT

    @property
    def is_lifelike(self) -> bool:
        """Whether it is alive, or else has shown itself to several cameras."""
        return self.is_alive or self.is_triangulated

    @property
    def exists(self) -> bool:
        return self.is_person and self.log_odds > 0

    def is_clutter_in(self, ray: Ray) -> bool:
        """Tells whether this sighting is of what never stirs, or of what is plainly denied."""
        if self.exists and self.is_lifelike:
            return False
        return not ray.view.sighting.has_stirred or self.log_odds < DENIED_LOG_ODDS

    def support(self, without: str = "") -> float:
        """Returns the summed probabilities of the sightings, without one camera's."""
        return sum([r.view.sighting.probability for c, r in self.rays.items() if c != without])

    def owns(self, ray: Ray) -> bool:
        return self.tracks.get(ray.camera) == ray.view.sighting.track

    def take(self, rays: list[Ray]) -> None:
        for ray in rays:
            sighting = ray.view.sighting
            self.rays[ray.camera], self.tracks[ray.camera] = ray, sighting.track
            self.is_alive |= sighting.has_stirred or sighting.probability > BEYOND_CLUTTER
        if self.exists or not self.is_person:
            self.unseen_s = 0.0

    def weigh(self, evidence: float, period_s: float, odds: Odds) -> None:
        """Moves the log odds towards what the cameras say now. While unseen, they stay."""
        if self.rays:
            doubt = 1 - max(ray.probability for ray in self.rays.values())
            self.credit *= math.exp(-min(period_s, odds.spending_s) * doubt / odds.spending_s)
            step = 1 - math.exp(-period_s / odds.settling_s)
            self.log_odds += step * (evidence + self.credit - self.log_odds)
            if self.log_odds > 0 or self.is_person:
                self.believed_s += period_s
            if self.is_triangulated:
                self.lone_s = 0.0
            if self.is_lifelike:
                self.credit = max(self.credit, min(evidence, self.log_odds, odds.most_credit))
