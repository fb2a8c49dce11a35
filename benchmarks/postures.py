"""Simulated people who lean, bend and lie, and a fisheye on the ceiling."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.data import Data
from benchmarks.report import degrees, found_false_error, publish
from benchmarks.stages import end_to_end, mean_of
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.geometry.lens import Lens
from headpose_ros.settings import Settings
from headpose_ros.simulation.film import Film
from headpose_ros.simulation.scenery import CEILING_M
from headpose_ros.simulation.skeleton import Posture, with_head_on_chest

PEOPLE, SECONDS, FPS = 4, 10, 5
ROLL_GAIN = 4
"""Makes heads roll by 16° in place of the usual 4°, which guessing "level" would match."""
BENT = [
    {"side_lean": 0.6, "body_roll": 0.45},
    {"lean": 0.7, "body_pitch": 0.5},
    {"body_roll": -np.pi / 2},
    {"body_pitch": -1.3},
]
"""Leaning 60° to the side, bent 70° forwards, lying on a side, and lying on the back."""
FISHEYE_PX, FISHEYE_FIELD = 800, np.radians(200)


def measure(data: Data) -> None:
    scenes: dict[str, Callable[[Film], None]] = {
        "Heads that roll": rolling_heads,
        "Leaning, bent and lying": bent_bodies,
        "One fisheye of 200° on the ceiling": ceiling_fisheye,
    }
    rows = []
    for name, direct in scenes.items():
        takes = [data.directed(s, direct) for s in data.scripts(PEOPLE, seconds=SECONDS, fps=FPS)]
        outcomes = [end_to_end(take, Settings()) for take in takes]
        errors = [degrees(mean_of(outcomes, f"{angle}_error_deg")) for angle in ("tilt", "roll")]
        level = np.mean([abs(row.roll) for take in takes for row in take.reference])
        rows.append([name, *found_false_error(outcomes), *errors, degrees(np.degrees(level))])
    header = ["Scene", "Found", "False", "Yaw error", "Tilt error", "Roll error", "Mean roll"]
    publish("postures", header, rows)


def rolling_heads(film: Film) -> None:
    film.postures = [
        [replace(posture, head_roll=ROLL_GAIN * posture.head_roll) for posture in instant]
        for instant in film.postures
    ]


def bent_bodies(film: Film) -> None:
    """Keeps everyone in one place and one posture, in which they look about."""

    def bent(start: Posture, now: Posture, bends: dict[str, float]) -> Posture:
        turn = float(angles.difference(now.head_yaw, now.body_yaw))
        towards_middle = angles.azimuth(-start.place)  # so that nobody lies in a wall
        yaw = towards_middle + (np.pi if bends.get("body_pitch", 0) < 0 else 0)
        yaw += np.pi / 2 * np.sign(bends.get("body_roll", 0))
        body = replace(start, body_yaw=yaw, **bends)  # type: ignore[arg-type]
        return with_head_on_chest(body, turn / 2, now.head_tilt, now.head_roll)

    film.postures = [list(map(bent, film.postures[0], now, BENT)) for now in film.postures]


def ceiling_fisheye(film: Film) -> None:
    ideal = Lens.ideal((FISHEYE_PX, FISHEYE_PX), FISHEYE_PX / FISHEYE_FIELD)
    lens = replace(ideal, distortions=np.zeros(4), fisheye=True)
    placement = Placement.looking_at(np.array([0, 0, CEILING_M - 0.05]), np.zeros(3))
    film.cameras = [Camera("ceiling", lens, placement)]
