"""What a page shows of one instant, whether that is live or stored."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import cv2

from headpose_ros.arrays import Array, Image
from headpose_ros.geometry.camera import Camera
from headpose_ros.results.rows import PoseRow
from headpose_ros.room.targets import ELSEWHERE

UNNAMED = "Person {}"
JPEG_QUALITY = 75
STALE_S = 2.0


@dataclass(frozen=True)
class Head:
    """Holds one person's pose, with what the page says of them."""

    row: PoseRow
    name: str
    target: str = ELSEWHERE
    """As attention names it."""
    spread: Array | None = None
    """The covariance of its place."""
    is_struck: bool = False


@dataclass(frozen=True, eq=False)
class Picture:
    """Holds a camera's image, and how much older that is than the instant."""

    image: Image
    age_s: float = 0.0

    @property
    def remark(self) -> str:
        return f"Old picture, from {self.age_s:.0f} s before" if self.age_s > STALE_S else ""

    def as_url(self, size: tuple[int, int]) -> str:
        small = cv2.resize(self.image, size, interpolation=cv2.INTER_AREA)
        jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
        return f"data:image/jpeg;base64,{base64.b64encode(jpeg.data).decode()}"


@dataclass(frozen=True, eq=False)
class Moment:
    """Holds the room at one instant."""

    cameras: Mapping[str, Camera | None] = field(default_factory=dict)
    """In the room's order. None while its calibration is awaited."""
    heads: Sequence[Head] | None = None
    """None where it is unknown who is there."""
    pictures: Mapping[str, Picture] = field(default_factory=dict)
    health: Sequence[str] = ()
