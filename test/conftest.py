import os
from itertools import islice

import cv2
import numpy as np
import pytest
from hypothesis import settings
from mannequin import write_mannequin
from photographs import write_photographs
from support import WALKERS

from headpose_ros.errors import InputError
from headpose_ros.recordings.recording import open_recording
from headpose_ros.recordings.writers import write_videos
from headpose_ros.results.tables import TRUTH_COLUMNS, read_rows, write_rows
from headpose_ros.simulation.cast import TEST, VALIDATION
from headpose_ros.simulation.renderer import Renderer
from headpose_ros.training.labelled import labelled_crops

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None)
settings.load_profile("quick")

# Before rclpy is first used: tests talk to nobody else, not even to another run of themselves.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(20 + os.getpid() % 80)

CLIP_INSTANTS = 45


@pytest.fixture(scope="session")
def clip(tmp_path_factory, truth):
    """The first three seconds of the walkers, as a recording with its truth."""
    folder, whole = tmp_path_factory.mktemp("clip"), open_recording(WALKERS)
    frames = islice(whole.frames(), 4 * CLIP_INSTANTS)
    write_videos(folder, list(whole.room.cameras.values()), frames, crf=14)
    early = [row for row in truth if row.time_s < 2.95]
    write_rows(folder / "reference.csv", early, TRUTH_COLUMNS)
    return folder


@pytest.fixture(scope="session")
def labelled(clip):
    """The crops of each frame of the clip, with their truth."""
    return list(labelled_crops(open_recording(clip), read_rows(clip / "reference.csv")))


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A training folder in miniature, with a mannequin in each split."""
    try:
        Renderer()
    except InputError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    for name in ("avatars", "panoramas"):
        (folder / name).mkdir()
    for person in ("Someone", VALIDATION[0], TEST[0]):
        write_mannequin(folder / "avatars" / f"{person}_Casual.glb")
    for name in "ab":
        picture = cv2.resize(rng.integers(0, 255, (8, 16, 3), np.uint8), (512, 256))
        cv2.imwrite(str(folder / "panoramas" / f"{name}.jpg"), picture)
    (folder / "hair").mkdir()
    (folder / "hair" / "tuft.obj").write_text("v -1 8 0\nv 1 8 0\nv 1 6 -1\nv -1 6 -1\nf 1 2 3 4")
    write_photographs(folder)
    return folder


@pytest.fixture(scope="session")
def truth():
    return read_rows(WALKERS / "reference.csv")
