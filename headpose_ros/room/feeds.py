"""What is known about a camera before its images come, and how the rest is filled in."""

import math
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.geometry.lens import Lens
from headpose_ros.imaging.layout import Box
from headpose_ros.observations import SECOND, Correction
from headpose_ros.room.polygons import Polygons

Stamp = Literal["header", "arrival"]
ASSUMED_FOV_DEG = 70.0
"""Across the width of a usual webcam."""
AT_THE_ORIGIN = Placement.looking_at(np.zeros(3), np.array([1.0, 0, 0]))
MAX_IMAGE_SIDE = 8192
FROZEN_S = 2.0
"""No real sensor is free of noise for this long."""


@dataclass(frozen=True, eq=False)
class Feed:
    """Describes one camera of a room: its topic, its clock, and its calibration so far."""

    name: str
    topic: str
    lens: Lens | None = None
    placement: Placement | None = None
    fov_deg: float | None = None
    """Stands in for the lens, once the size of the images is known."""
    rectified: bool = False
    time_offset_s: float = 0.0
    """Added to every stamp."""
    clock_rate: float = 1.0
    """Multiplies a video's stamps before that, where a run has found its frame rate wrong."""
    stamp: Stamp = "header"
    frozen_s: float = FROZEN_S
    """Live, after this long with one image the camera counts as frozen. 0: never."""
    why_uncalibrated: str = ""
    """Why the lens or the placement could not be found."""
    rectification: Placement | None = None
    """From the camera's TF frame to the view of its rectified images, where the two differ."""
    frame: str = ""
    """The TF frame that has placed it, if one has."""
    source: str = field(default="", repr=False)
    """The device, stream or file that the package reads itself. It may hold a password."""
    may_stand_alone: bool = False
    """Live, it is the origin of the room unless TF places it soon."""
    ignore: Polygons = ()
    """In pixels of its images: where a head is nobody's."""
    crop: Box | None = None
    """The part of a video or a source that is this camera, as in a mosaic."""
    certificate: str = ""
    """The file by which its source's server is trusted."""

    @classmethod
    def of(cls, camera: Camera) -> "Feed":
        return cls(camera.name, usual_topic(camera.name), camera.lens, camera.placement)

    @property
    def is_calibrated(self) -> bool:
        return self.lens is not None and self.placement is not None

    @property
    def is_assumed_level(self) -> bool:
        placement = self.placement
        is_at_origin = placement is not None and not placement.position.any() and not self.frame
        return is_at_origin or (placement is None and self.may_stand_alone)

    @property
    def needs_info(self) -> bool:
        """Whether only a `CameraInfo` can give its lens."""
        return self.lens is None and not self.fov_deg

    @property
    def offset_ns(self) -> int:
        return round(self.time_offset_s * SECOND)

    def room_stamp_ns(self, stamp_ns: int) -> int:
        return stamp_ns + round(stamp_ns * (self.clock_rate - 1)) + self.offset_ns

    @cached_property
    def camera(self) -> Camera:
        if self.lens is None or self.placement is None:
            raise InputError(self.calibration_fault())
        return Camera(self.name, self.lens, self.placement)

    def calibration_fault(self) -> str:
        """Says why the camera has no calibration and what to do, or nothing if it has one."""
        if self.is_calibrated:
            return ""
        why = self.why_uncalibrated or f"its {'position' if self.lens else 'lens'} is unknown"
        return (
            f'camera "{self.name}" has no calibration; {why}; '
            f"see `headpose calibrate people`, or choose the others with --cameras"
        )

    def placed_by_tf(self, frame: str, placement: Placement) -> "Feed":
        """Places the feed by its optical `frame`, from which rectified images are turned."""
        if turn := self.rectification:
            shift = turn.rotation @ placement.translation + turn.translation
            placement = Placement(turn.rotation @ placement.rotation, shift)
        return replace(self, placement=placement, frame=frame)

    def uncalibrated(self, fov_deg: float = ASSUMED_FOV_DEG) -> "Feed":
        """Places a camera that is on its own: level, at the origin, looking along x."""
        return replace(
            self, placement=AT_THE_ORIGIN, fov_deg=None if self.lens else self.fov_deg or fov_deg
        )

    def corrected(self, correction: Correction) -> "Feed":
        real = correction.viewpoint
        return replace(
            self,
            time_offset_s=self.time_offset_s * correction.clock_rate + correction.time_offset_s,
            clock_rate=self.clock_rate * correction.clock_rate,
            placement=Placement.at(real.position, real.rotation) if real else self.placement,
        )

    def cropped(self, image: Image) -> Image:
        if self.crop is None:
            return image
        left, top, width, height = self.crop
        if left + width > image.shape[1] or top + height > image.shape[0]:
            shown = _shown(self.name, (image.shape[1], image.shape[0]))
            raise InputError(
                f"{shown}, so its crop reaches out of them; give [left, top, width, height]"
            )
        return np.ascontiguousarray(image[top : top + height, left : left + width])

    def with_size(self, size: tuple[int, int], picture_width: int | None = None) -> "Feed":
        """Fits the lens to images of this size, of whose width black bars may take a part."""
        require_size(self.name, size)
        if self.lens is None and self.fov_deg:
            focal_px = (picture_width or size[0]) / 2 / math.tan(math.radians(self.fov_deg) / 2)
            return replace(self, lens=Lens.ideal(size, focal_px))
        if self.lens is None or self.lens.size == size:
            return self
        if self.lens.fits(size):
            return replace(self, lens=self.lens.scaled(size))
        if self.lens.differs_by_padding(size):
            return replace(self, lens=self.lens.cropped((0, 0), size))
        width, height = self.lens.size
        raise InputError(
            f"{_shown(self.name, size)}, but its calibration is for {width}×{height}; "
            "film at that size, or calibrate at this one"
        )

    def assumptions(self) -> list[str]:
        said = []
        if self.fov_deg:
            said.append(f"a field of view of {self.fov_deg:g}° across")
        if self.placement is not None and not self.placement.position.any():
            said.append(
                "that it is level until people show otherwise; x is forward from it, and z up"
            )
        sentence = f'camera "{self.name}" is not calibrated: assuming {", and ".join(said)}'
        return [sentence] if said else []


def levelling(rotation: Array) -> Array:
    """Returns the turn from the frame of a camera that is taken as level to where it has this."""
    return np.asarray(rotation.T @ AT_THE_ORIGIN.rotation)


def require_size(camera: str, size: tuple[int, int]) -> None:
    if max(size) > MAX_IMAGE_SIDE or min(size) < 16:
        raise InputError(
            f"{_shown(camera, size)}, but a side must have 16 to {MAX_IMAGE_SIDE} pixels"
        )


def _shown(camera: str, size: tuple[int, int]) -> str:
    return f'camera "{camera}": its images are {size[0]}×{size[1]}'


def ros_name(camera: str) -> str:
    """Spells a name as ROS allows: letters, digits and underscores, starting with a letter."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", camera).strip("_")
    return name if name[:1].isalpha() else f"camera_{name}".rstrip("_")


def usual_topic(camera: str) -> str:
    return f"{ros_name(camera)}/image_raw"


def is_rectified(topic: str) -> bool:
    """Tells by image_proc's names whether a topic's images are rectified."""
    return "image_rect" in topic
