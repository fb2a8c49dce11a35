"""What may be a person: a place in the room, and the rays that pass through it."""

from dataclasses import dataclass, field

from headpose_ros.fusion.appearance import Wardrobe
from headpose_ros.fusion.motion import Motion
from headpose_ros.fusion.rays import Ray

FIRST_LOG_ODDS = -3.0


@dataclass(eq=False)
class Candidate:
    """Holds what is known about one head, which gets a number once it probably exists."""

    motion: Motion
    rays: dict[str, Ray] = field(default_factory=dict)
    """By camera, from each one's latest image."""
    tracks: dict[str, int] = field(default_factory=dict)
    """The number under which each camera has last seen it."""
    log_odds: float = FIRST_LOG_ODDS
    """That it is a person."""
    credit: float = 0.0
    """The best log odds that it has had. Whoever was plainly a person is given the benefit."""
    has_stirred: bool = False
    number: int | None = None
    unseen_s: float = 0.0
    age_s: float = 0.0
    wardrobe: Wardrobe = field(default_factory=Wardrobe)

    @property
    def is_person(self) -> bool:
        return self.number is not None

    @property
    def is_triangulated(self) -> bool:
        return self.is_person and len(self.rays) > 1

    @property
    def is_lifelike(self) -> bool:
        """Whether it has done what clutter does not: moved, or shown itself to several cameras."""
        return self.has_stirred or self.is_triangulated

    @property
    def exists(self) -> bool:
        return self.is_person and self.log_odds > 0
