"""What the stages hand each other, from images to poses. Each has a ROS message of its name.

Angles are radians, lengths metres, directions and positions in the room frame, and stamps
nanoseconds. NaN means "not estimated".
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import isnan, nan
from typing import Literal, NamedTuple

import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.geometry.camera import Viewpoint

SECOND = 1_000_000_000
MAX_HEADS = 128
"""At one instant."""
APPEARANCE_SHAPE = (5, 4)
"""Crown, chest, belly, thighs and shins × brightness, redness, yellowness and contrast."""
EpisodeKind = Literal["attention", "mutual", "shared", "group", "nod", "shake"]


@dataclass(frozen=True, eq=False)
class Frame:
    """Holds one BGR image of one camera."""

    camera: str
    stamp_ns: int
    image: Image


@dataclass(frozen=True, eq=False)
class HeadPosition:
    """Says where the user's own tracker has a person's head."""

    person: int
    position: Array


HeadTracker = Callable[[float], Sequence[HeadPosition]]
"""The user's own tracker: it gives the heads at a time in seconds."""


class Ellipse(NamedTuple):
    """Outlines a head in pixels of a crop, as Voit's state s = (x, y, σ, τ)."""

    x: float
    y: float
    half_width: float
    half_height: float

    def moved(self, right: float, down: float) -> "Ellipse":
        return self._replace(x=self.x + right, y=self.y + down)


@dataclass(frozen=True, eq=False)
class Sighting:
    """Says where one camera sees one head."""

    track: int
    """Stays the same while this camera follows this head, and is never used again."""
    ray: Array
    """The unit vector from the camera to the head."""
    angular_size: float
    """The head's height."""
    probability: float
    """That this is an unhidden head."""
    given: HeadPosition | None = None
    still_s: float = 0.0
    """For how long its picture has not changed."""
    appearance: Array | None = None
    """Of `APPEARANCE_SHAPE`, with NaN for parts that are out of view."""


@dataclass(frozen=True, eq=False)
class HeadCrop:
    """Holds the picture of one head, cut out of one camera's image."""

    sighting: Sighting
    image: Image
    """A square of `CROP_PX`, upright in the room: a standard crop and its margin."""
    ellipse: Ellipse


@dataclass(frozen=True, eq=False)
class HeadCrops:
    """Holds the crops of all heads in one image."""

    stamp_ns: int
    viewpoint: Viewpoint
    heads: tuple[HeadCrop, ...]


@dataclass(frozen=True, eq=False)
class Estimate:
    """Holds one estimator's opinion of one crop. Distributions are over pan, as in `circular`."""

    estimator: str
    pan: float
    facial_probability: float
    likelihood: Array
    posterior: Array | None = None
    """From the confusion matrix (Voit eq. 5). None for a view that is left out."""
    tilt: float = nan
    roll: float = nan


@dataclass(frozen=True, eq=False)
class HeadView:
    """Holds what the estimators make of one head in one camera's image."""

    sighting: Sighting
    estimates: tuple[Estimate, ...]


@dataclass(frozen=True, eq=False)
class HeadViews:
    """Holds the views of all heads in one image."""

    stamp_ns: int
    viewpoint: Viewpoint
    heads: tuple[HeadView, ...]


@dataclass(frozen=True, eq=False)
class HeadPose:
    """Says where one person's head is and where it points, by all cameras together."""

    person: int
    position: Array
    position_covariance: Array
    yaw: float
    yaw_std: float
    tilt: float
    distribution: Array
    """Over yaw, as in `circular`."""
    cameras: tuple[str, ...]
    """Those that saw the head at this instant, from the most frontal view to the least."""
    roll: float = nan
    """Positive when the head leans to the person's right."""
    velocity: Array = field(default_factory=lambda: np.full(3, nan))
    """Metres a second."""
    seen_yaw: float = nan
    seen_tilt: float = nan
    """As this instant's views alone say, without smoothing. NaN if none sees the head."""

    @property
    def face_camera(self) -> str:
        """The camera with the best view of the face. Empty while none sees the head."""
        return self.cameras[0] if self.cameras else ""


@dataclass(frozen=True, eq=False)
class HeadPoses:
    """Holds everyone's head pose at one instant."""

    stamp_ns: int
    heads: tuple[HeadPose, ...]
    level: "Correction | None" = None
    """By which a lone camera's frame has been turned. Live, it comes on `corrections`."""


@dataclass(frozen=True, eq=False)
class Correction:
    """Holds what fusion has found out about one camera, and applies to its views."""

    time_offset_s: float = 0.0
    viewpoint: Viewpoint | None = None
    """Where it really is, if that is not where its views say."""
    turn: float = 0.0
    """Between the two."""
    height_m: float = nan
    """Of a lone camera above the floor."""
    clock_rate: float = 1.0
    """Multiplies its stamps before the offset. Only for a video, so no message has it."""

    @property
    def offset_ns(self) -> int:
        return round(self.time_offset_s * SECOND)

    @property
    def is_bumped(self) -> bool:
        return self.viewpoint is not None and isnan(self.height_m)


@dataclass(frozen=True, eq=False)
class Corrections:
    """Holds the corrections that are in force from an instant on, by camera."""

    stamp_ns: int = 0
    cameras: dict[str, Correction] = field(default_factory=dict)

    @property
    def level(self) -> Correction | None:
        """That of a lone camera that has found how it hangs."""
        return next((c for c in self.cameras.values() if c.viewpoint and not c.is_bumped), None)


@dataclass(frozen=True, eq=False)
class HeadAttention:
    """Says what one person looks at, at one instant."""

    person: int
    probabilities: dict[str, float]
    """Of each thing, of each other person as `person_<number>`, and of `elsewhere`."""
    target: str
    """That of the person's running episode, which is steadier than the likeliest one."""
    face_camera: str

    @property
    def likeliest(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)


@dataclass(frozen=True)
class Episode:
    """Describes a time in which people attend to something, form a group, or make a gesture.

    For attention, its message AttentionEvent is sent when it starts and again when it ends.
    """

    kind: EpisodeKind
    people: tuple[int, ...]
    target: str
    """Empty but for attention and shared attention."""
    start_ns: int
    end_ns: int | None = None
    confidence: float = field(default=nan, compare=False)
    """The mean probability of the look so far. For several people, the lesser or the mean."""

    @property
    def span_s(self) -> tuple[float, float]:
        return self.start_ns / SECOND, (self.end_ns or self.start_ns) / SECOND


@dataclass(frozen=True, eq=False)
class Attention:
    """Holds everyone's attention at one instant."""

    stamp_ns: int
    heads: tuple[HeadAttention, ...]
    events: tuple[Episode, ...] = ()
    """The episodes that have just become certain to have started, or to have ended."""


@dataclass(frozen=True, eq=False)
class Groups:
    """Holds who is in conversation with whom at one instant."""

    stamp_ns: int
    groups: tuple[Episode, ...]
    events: tuple[Episode, ...] = ()
    """The groups that have just become certain to have formed, or to have ended."""
