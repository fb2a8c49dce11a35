"""What is fitted about one camera, and how it then reads the heads that it saw."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.calibration.paths import LOG_SIZE, PAN, RAY
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.geometry.head import HEAD_HEIGHT_M, USUAL_SIZE_BIAS

TURN, PLACE, ZOOM, BEND, CLOCK, DRIFT, BIASES = slice(0, 3), slice(3, 6), 6, 7, 8, 9, slice(10, 12)
"""The parts of a step by which a mount is moved."""
Part = int | slice


class Reading(NamedTuple):
    """Holds heads as a mount reads them: unit rays, angular sizes, distances by size, and yaws."""

    rays: Array
    sizes: Array
    depths: Array
    faces: Array
    """Yaw as a complex number, which is shorter than 1 where the estimates waver."""


@dataclass(frozen=True, eq=False)
class Mount:
    """Holds a camera's pose, and how its lens and clock differ from those that were assumed."""

    rotation: Array
    position: Array
    corner: float = 1.0
    """The tangent from the axis to the image's corner, by the assumed lens."""
    zoom: float = 0.0
    """The logarithm of the focal length over the assumed one."""
    bend: float = 0.0
    """Radial distortion at the corner, by Fitzgibbon's division model. Barrels are negative."""
    clock_s: float = 0.0
    drift: float = 0.0
    """Added to its stamps: the first at time 0, and the second for each second after that."""
    size_bias: float = USUAL_SIZE_BIAS
    pan_bias: float = 0.0
    """How the networks err in this camera's light and from its height."""

    @classmethod
    def of(cls, viewpoint: Viewpoint) -> "Mount":
        corner = float(np.hypot(*viewpoint.bounds[2:]))
        return cls(viewpoint.rotation, viewpoint.position, corner)

    def moved(self, step: Array) -> "Mount":
        """Returns it after a step, whose turn is a rotation vector in the room."""
        rotation = self.turned(step[TURN]).rotation if step[TURN].any() else self.rotation
        scalars = [self.zoom, self.bend, self.clock_s, self.drift, self.size_bias, self.pan_bias]
        return Mount(rotation, self.position + step[PLACE], self.corner, *scalars + step[ZOOM:])

    def turned(self, turn: Array) -> "Mount":
        return replace(self, rotation=self.rotation @ cv2.Rodrigues(-turn)[0])

    def turn_to(self, other: "Mount") -> float:
        return float(np.linalg.norm(cv2.Rodrigues(self.rotation @ other.rotation.T)[0]))

    def room_time(self, own_s: Array) -> Array:
        return np.asarray(own_s * (1 + self.drift) + self.clock_s)

    def own_time(self, room_s: Array) -> Array:
        return np.asarray((room_s - self.clock_s) / (1 + self.drift))

    def untimed(self) -> "Mount":
        return replace(self, clock_s=0.0, drift=0.0)

    def in_frame(self, rotation: Array, shift: Array, scale: float = 1.0) -> "Mount":
        """Returns it in the room whose points are `scale * rotation @ point + shift`."""
        return replace(
            self,
            rotation=self.rotation @ rotation.T,
            position=scale * rotation @ self.position + shift,
            size_bias=self.size_bias + np.log(scale),
        )

    def through_lens(self, assumed: Array) -> tuple[Array, Array | float]:
        """Returns true unit rays in the optical frame, and how much larger things are there."""
        if not self.zoom and not self.bend:
            return assumed / np.linalg.norm(assumed, axis=-1, keepdims=True), 1.0
        flat = assumed / assumed[..., 2:]
        squared = flat[..., 0] ** 2 + flat[..., 1] ** 2
        focal, bent = np.exp(self.zoom), self.bend * squared / self.corner**2
        flat[..., 2] = focal * (1 + bent)
        length_squared = squared + flat[..., 2] ** 2
        around = (1 + squared) / length_squared
        outwards = np.abs(focal * (1 - bent)) * around
        return flat / np.sqrt(length_squared)[..., None], np.sqrt(outwards * np.sqrt(around))

    def viewpoint(self, assumed: Viewpoint) -> Viewpoint:
        left, top, right, bottom = assumed.bounds
        edges, _ = self.through_lens(
            np.array([[left, 0, 1], [0, top, 1], [right, 0, 1], [0, bottom, 1]])
        )
        bounds = edges[range(4), [0, 1, 0, 1]] / edges[:, 2]
        return Viewpoint(assumed.camera, self.position, self.rotation, bounds)

    def read(self, channels: Array) -> Reading:
        optical, growth = self.through_lens(channels[..., RAY])
        rays = optical @ self.rotation
        towards_camera = -(rays[..., 0] + 1j * rays[..., 1])
        pans = channels[..., PAN] @ [1, 1j] * np.exp(-1j * self.pan_bias)
        with np.errstate(invalid="ignore"):  # where there is no head
            faces = pans * towards_camera / np.abs(towards_camera).clip(1e-9)
        sizes = growth * np.exp(channels[..., LOG_SIZE])
        return Reading(rays, sizes, HEAD_HEIGHT_M * np.exp(self.size_bias) / sizes, faces)


Rig = dict[str, Mount]
"""By camera."""
