"""Other ways in which motion capture may have been meant, to tell when it was misread."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.mocap.bodies import Body

MIRROR = np.array([1, 1, -1])
"""Which axis is mirrored makes no difference to a fit, as a rotation does the rest."""


@dataclass(frozen=True)
class Convention:
    """Turns a body that was written in this convention into one that is written in ours."""

    cause: str
    remedy: str
    quaternions: Callable[[Array], Array]
    is_mirrored: bool = False

    def corrected(self, body: Body) -> Body:
        positions = body.positions * MIRROR if self.is_mirrored else body.positions
        return replace(body, positions=positions, quaternions=self.quaternions(body.quaternions))


CONVENTIONS = (
    Convention(
        "its quaternions have w first",
        "call these columns qw,qx,qy,qz",
        lambda quaternions: np.roll(quaternions, -1, axis=1),
    ),
    Convention(
        "its quaternions have w last, under a header that has it first",
        "call these columns qx,qy,qz,qw",
        lambda quaternions: np.roll(quaternions, 1, axis=1),
    ),
    Convention(
        "its rotations are inverse, from the world into the body",
        "negate qx, qy and qz",
        lambda quaternions: quaternions * [-1, -1, -1, 1],
    ),
    Convention(
        "its frame is left-handed",
        "negate z_m, qx and qy",
        lambda quaternions: quaternions * [-1, -1, 1, 1],
        is_mirrored=True,
    ),
)
