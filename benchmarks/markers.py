"""Motion capture as a lab would have it, made from exact truth."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles
from headpose_ros.mocap.registration import Mounting, Registration, Transform
from headpose_ros.observations import SECOND
from headpose_ros.recordings.bag_writer import BagWriter
from headpose_ros.results.rows import PoseRow

LATE_S, MOUNTING_DEG, ABOVE_EARS_M = 0.4, 15, 0.1
Y_UP = Transform(Rotation.from_euler("xz", [90, 35], degrees=True), np.array([1.2, -0.7, 0.05]))
HEAD_TO_BODY = Rotation.from_euler("zx", [MOUNTING_DEG, -90], degrees=True)
MOUNTING = Mounting(HEAD_TO_BODY.apply([1, 0, 0]), HEAD_TO_BODY.apply([0, 0, -ABOVE_EARS_M]))
DROPOUT_EVERY_S, DROPOUT_S, NOISE_M = 5, (0.1, 1.0), 0.0005


@dataclass(frozen=True)
class Markers:
    """Simulates motion capture that is late, y-up, askew on each head, and has dropouts."""

    truth: Sequence[PoseRow]
    rate: float = 120

    def samples(self) -> Iterator[tuple[str, float, Array, Rotation]]:
        rng = np.random.default_rng(0)
        for person in sorted({row.person for row in self.truth}):
            rows = [row for row in self.truth if row.person == person]
            times_s = np.arange(rows[0].time_s, rows[-1].time_s, 1 / self.rate)
            for start_s in np.arange(0, times_s[-1], DROPOUT_EVERY_S):
                lost_s = times_s - start_s - rng.uniform(0, DROPOUT_EVERY_S)
                times_s = times_s[(lost_s < 0) | (lost_s > rng.uniform(*DROPOUT_S))]
            known = [[*row.position, *angles.direction(row.yaw, row.tilt)] for row in rows]
            ears, faces = np.hsplit(CubicSpline([row.time_s for row in rows], known)(times_s), 2)
            yaws, tilts = angles.of_directions(faces)
            heads = Rotation.from_euler("ZY", np.column_stack([yaws, -tilts]))
            turns = Y_UP.rotation.inv() * heads * HEAD_TO_BODY.inv()
            places = Y_UP.rotation.inv().apply(ears - Y_UP.translation) - turns.apply(
                MOUNTING.ears_m
            )
            places += rng.normal(0, NOISE_M, places.shape)
            for index, time_s in enumerate(times_s):
                yield f"cap_{person}", time_s + LATE_S, places[index], turns[index]

    def write(self, bag: BagWriter, first_ns: int, as_tf: bool = False) -> None:
        for name, time_s, place, turn in self.samples():
            stamp_ns = first_ns + round(time_s * SECOND)
            pose = bag.build.pose(place, turn)
            if as_tf:
                bag.write_transforms("/tf", stamp_ns, "world", {name: pose})
            else:
                header = bag.build.header(stamp_ns, "world")
                message = bag.build.new("geometry_msgs/PoseStamped", header, pose)
                bag.write_message(f"/mocap/{name}/pose", stamp_ns, message)


def errors_of(fitted: Registration) -> dict[str, float]:
    """Returns a registration's largest errors over the people.

    The transform's is that of a head in a corner of the room.
    """
    corners = np.array([[x, y, 1.6] for x in (-2, 2) for y in (-3, 3)])
    measured = Y_UP.rotation.inv().apply(corners - Y_UP.translation)
    mountings = fitted.mountings.values()
    in_head = HEAD_TO_BODY.inv().apply([mounting.forward for mounting in mountings])
    yaws, tilts = np.abs(np.degrees(angles.of_directions(in_head)))
    return {
        "clock_ms": 1000 * abs(fitted.clock_offset_s - LATE_S),
        "transform_cm": 100
        * np.linalg.norm(fitted.transform.apply(measured) - corners, axis=1).max(),
        "transform_deg": np.degrees((fitted.transform.rotation * Y_UP.rotation.inv()).magnitude()),
        "mounting_yaw_deg": yaws.max(),
        "mounting_tilt_deg": tilts.max(),
        "mounting_cm": 100 * max(math.dist(m.ears_m, MOUNTING.ears_m) for m in mountings),
    }
