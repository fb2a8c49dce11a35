"""What a survey is given of one camera."""

from dataclasses import dataclass

from headpose_ros.arrays import Image
from headpose_ros.calibration.buffer import Footage, Seen
from headpose_ros.calibration.paths import Paths
from headpose_ros.geometry.camera import Camera
from headpose_ros.room.feeds import Feed


@dataclass(frozen=True, eq=False)
class Watched:
    """Holds the heads that a camera has seen, and some of its pictures."""

    feed: Feed
    assumed: Camera
    """The camera by which the heads were read."""
    images: list[Seen]
    pictures: dict[int, Image]
    """Small ones that are spread over the time, by their stamps."""

    def paths(self, origin_ns: int) -> Paths:
        return Paths.of(Footage(self.assumed.viewpoint, self.images), origin_ns)
