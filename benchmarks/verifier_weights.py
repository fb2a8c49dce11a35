"""Fits how the finder's and the verifier's log odds are joined, on validation data."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, logit

from benchmarks.data import Data, Take
from headpose_ros.arrays import Array
from headpose_ros.extraction.finder import MIN_HEAD_PX, Finder, distinct
from headpose_ros.extraction.pyramid import Pyramid, Window
from headpose_ros.extraction.tiles import tiles_of
from headpose_ros.extraction.track import WINDOW_HEAD_PX, WINDOW_PX
from headpose_ros.extraction.verifier import Verifier, body_window
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.models import Models
from headpose_ros.observations import SECOND
from headpose_ros.recordings.recording import open_recording
from headpose_ros.results.trajectories import Trajectories
from headpose_ros.room.feeds import Feed
from headpose_ros.training.scenes import MarkedHead, Scene, coco
from headpose_ros.training.verifier_examples import is_on

SIZE_RATIO = 1.5
FRAME_STEP = 161
"""Leaves about as many rendered frames as there are photographs, from each camera in turn."""


def measure(data: Data) -> None:
    finder, verifier = Finder(Models()), Verifier(Models())
    scenes = [*coco(data.folder, "validation"), *_rendered_scenes(data)]
    rows = np.vstack([opinions(scene, finder, verifier) for scene in scenes])
    signs, inputs = 2 * rows[:, 0] - 1, np.column_stack([rows[:, 1:], np.ones(len(rows))])
    # Heads and other marks weigh alike, since a room has fewer things per head than a photograph.
    shares = np.where(signs > 0, 1 / np.sum(signs > 0), 1 / np.sum(signs < 0))
    weights = minimize(lambda w: -log_expit(signs * (inputs @ w)) @ shares, np.ones(3)).x
    print(f"{len(rows)} marks, {rows[:, 0].sum():.0f} on heads")
    print("FINDER_WEIGHT, VERIFIER_WEIGHT, PRIOR_LOG_ODDS =", *np.round(weights, 2))


def _rendered_scenes(data: Data) -> Iterator[Scene]:
    for folder in data.sources.validation_rooms():
        take = Take(open_recording(folder))
        truth = Trajectories(take.reference, max_gap_s=1, hold_s=0.1)
        for frame in islice(take.recording.frames(), 0, None, FRAME_STEP):
            camera, heads = take.recording.room.cameras[frame.camera], []
            for row in truth.at(frame.stamp_ns / SECOND):
                distance = math.dist(row.position, camera.position)
                height = camera.lens.matrix[1, 1] * HEAD_HEIGHT_M / distance
                heads.append(MarkedHead(camera.project(row.position)[0], height))
            yield Scene(Pyramid(frame.image), heads, np.zeros((0, 2, 2)))


def opinions(scene: Scene, finder: Finder, verifier: Verifier) -> Array:
    """Returns per mark: whether it is on a head, and the log odds of both networks."""
    camera = Feed("photograph", "").uncalibrated().with_size(tuple(scene.size.tolist())).camera
    marks = [m for tile in tiles_of(camera) for m in finder.find(scene.pyramid, [tile])[0]]
    close_looks = [
        Window(m.centre, np.eye(2) * m.height / WINDOW_HEAD_PX, WINDOW_PX) for m in marks
    ]
    marks = [m for seen in finder.find(scene.pyramid, close_looks) for m in seen]
    marks = distinct(sorted(marks, key=lambda mark: -mark.probability), known=[])
    rows = []
    for mark in marks:
        is_head = any(is_on(mark, head, SIZE_RATIO) for head in scene.heads)
        is_unclear = scene.is_unknown(mark.centre) or any(is_on(mark, head) for head in scene.heads)
        if mark.height >= MIN_HEAD_PX and (is_head or not is_unclear):
            window = body_window(mark.centre, mark.height, np.eye(2))
            found = logit(min(mark.probability, 0.999))
            rows.append([is_head, found, verifier.log_odds(scene.pyramid, window)])
    return np.reshape(rows, (-1, 3))
