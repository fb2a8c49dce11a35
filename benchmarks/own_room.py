"""Fine-tuning in a room whose only light is coloured, and comes from behind the window's wall."""

import os
import subprocess
import tempfile
import time
from dataclasses import replace

import numpy as np

from benchmarks.data import Data, Take
from benchmarks.processes import HEADPOSE
from benchmarks.report import error_and_found, percent, publish
from benchmarks.stages import end_to_end, mean_of
from headpose_ros.settings import Preset, Settings
from headpose_ros.simulation.film import Film, Script
from headpose_ros.simulation.renderer import Lighting

PEOPLE, TRAINING_S, TEST_S, ROOM_SEED = 5, 120, 40, 7
BACK_LIGHT = Lighting(
    ambient=np.full(3, 0.002),
    lamp_positions=np.array([[-1.2, 3.3, 1.2], [1.2, 3.3, 1.2], [0, 3.3, 2.4], [0, 0, 0]]),
    lamp_colours=np.vstack([np.diag([0.5, 0.4, 0.3]), np.zeros(3)]),
)


def takes(data: Data) -> tuple[Take, Take]:
    """Films one room with the validation people, and with the test people on other paths."""
    training = Script(data.folder / "avatars", None, "validation", PEOPLE, TRAINING_S, ROOM_SEED)

    def back_light(film: Film) -> None:
        room = Film(replace(training, people=0))
        film.cameras, film.scenery = room.cameras, replace(room.scenery, lighting=BACK_LIGHT)

    test = replace(training, split="test", seconds=TEST_S, seed=ROOM_SEED + 1)
    return data.directed(training, back_light), data.directed(test, back_light)


def measure(data: Data) -> None:
    training, test = takes(data)
    # Every core, as a user's command would have.
    environment = {k: v for k, v in os.environ.items() if k != "OMP_NUM_THREADS"}
    rows = []
    for name, preset in {"Default": None, "`classic`": Preset.CLASSIC}.items():
        with tempfile.TemporaryDirectory() as folder:
            options = ["--out", folder, *(["--preset", preset] if preset else [])]
            start_s = time.monotonic()
            command = [*HEADPOSE, "train", "room", str(training.recording.path), *options]
            subprocess.run(command, env=environment, check=True)
            minutes = (time.monotonic() - start_s) / 60
            before, after = (
                end_to_end(test, Settings(preset=preset, models=models)) for models in ("", folder)
            )
        gain = 1 - mean_of([after], "yaw_error_deg") / mean_of([before], "yaw_error_deg")
        figures = [error_and_found([before]), error_and_found([after]), f"{gain:.0%}"]
        rows.append([name, *figures, percent(mean_of([after], "false")), f"{minutes:.1f} min"])
    publish("own_room", ["Settings", "Before", "After", "Lower by", "False", "Training"], rows)
