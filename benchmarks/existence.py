"""Fits the weights of `fusion.existence` on validation people and photographs.

Rendered rooms are too clean. So their cameras are made to miss people and to mark things, as
surely as the judge marks things in the photographs.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from benchmarks import sitting
from benchmarks.data import Data, Take
from benchmarks.stages import estimate, extract
from benchmarks.tracking import ALL, RIGS, only
from headpose_ros.arrays import Array
from headpose_ros.fusion.candidate import Candidate
from headpose_ros.fusion.existence import Cues
from headpose_ros.fusion.fuser import Fuser
from headpose_ros.observations import SECOND, Frame, HeadView, HeadViews
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recording import open_recording
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.trajectories import Trajectories
from headpose_ros.room.room import Room
from headpose_ros.settings import Settings
from headpose_ros.training.marks import FEED, matches
from headpose_ros.training.scenes import coco

MISSED_SHARE, SPELL_S = 0.2, 4
"""Of heads that a camera is made to miss, and for how long it misses the same ones or marks a
thing."""
ON_RAY_M = 0.17
MISSING_COSTS = 2.0
"""Times as much as a false person, who shows in the tables and can be struck out."""
SHRINKAGE = 3e-4


def measure(data: Data) -> None:
    stills, things = _photographs(data)
    walks = [Take(open_recording(folder)) for folder in data.sources.validation_rooms()]
    takes = [
        *walks,
        sitting.tables(data, "validation", seeds=1)[0],
        *sitting.portraits(data, "validation"),
    ]
    rng = np.random.default_rng(0)
    rooms: list[Array] = []
    for take in takes:
        views = list(_spoiled(estimate(extract(take, Settings()), Settings()), things, rng))
        for rig in (*RIGS.values(), ALL[2:3], ALL[1::2]):
            rooms += _weighed(only(views, rig), take.reference)
    rows = np.vstack([stills, rooms])
    shares = np.repeat([0.5 / len(stills), 0.5 / len(rooms)], [len(stills), len(rooms)])
    signs, shares = 2 * rows[:, 0] - 1, shares * np.where(rows[:, 0], MISSING_COSTS, 1)
    weights = minimize(
        lambda w: SHRINKAGE * w @ w - log_expit(signs * (rows[:, 1:] @ w)) @ shares,
        np.zeros(len(Cues._fields)),
    ).x
    print(f"{len(stills)} candidates in photographs, and {len(rooms)} in rooms")
    print("WEIGHTS =", dict(zip(Cues._fields, np.round(weights, 1).tolist(), strict=True)))


def _photographs(data: Data) -> tuple[list[Array], list[HeadView]]:
    """Returns a row for each candidate, and the views of those that are no heads."""
    rows, things = [], []
    for scene in coco(data.folder, "validation"):
        feed = FEED.with_size(tuple(scene.size.tolist()))
        pipeline = Pipeline(Room({feed.name: feed}))
        list(pipeline.run([Frame(feed.name, 0, scene.pyramid.image)]))
        if weighed := pipeline.fuser.tracker.weighed:
            pixels = [feed.camera.project(c.motion.position)[0] for c in weighed[0]]
            heads = {index for _, index in matches(scene.heads, pixels)}
            for index, cues in enumerate(np.transpose(weighed[1])):
                if index in heads or not scene.is_unknown(pixels[index]):
                    rows.append(np.append(index in heads, cues))
                    things += [] if index in heads else [weighed[0][index].rays[feed.name].view]
    return rows, things


def _spoiled(
    views: list[HeadViews], things: list[HeadView], rng: np.random.Generator
) -> Iterator[HeadViews]:
    is_missed: dict[tuple[str, int, int], bool] = {}
    marked: dict[tuple[str, int], HeadView] = {}
    for frame in views:
        spell = frame.viewpoint.camera, frame.stamp_ns // (SPELL_S * SECOND)
        if spell not in marked:
            thing, ray = things[rng.integers(len(things))], np.append(rng.uniform(-0.4, 0.4, 2), 1)
            sighting = replace(
                thing.sighting,
                track=-1 - len(marked),
                ray=ray / np.linalg.norm(ray) @ frame.viewpoint.rotation,
                angular_size=rng.uniform(0.04, 0.09),
            )
            marked[spell] = replace(thing, sighting=sighting)
        kept = [
            view
            for view in frame.heads
            if not is_missed.setdefault((*spell, view.sighting.track), rng.random() < MISSED_SHARE)
        ]
        yield replace(frame, heads=(*kept, marked[spell]))


def _weighed(views: list[HeadViews], reference: list[PoseRow]) -> Iterator[Array]:
    """Yields for each candidate at each instant whether it is a person, and its cues."""
    fuser, truth = Fuser(Settings()), Trajectories(reference, max_gap_s=1, hold_s=0.1)
    eyes = {frame.viewpoint.camera: frame.viewpoint.position for frame in views}
    for frame in views:
        if (instants := fuser.add(frame)) and (weighed := fuser.tracker.weighed):
            heads = [row.position for row in truth.at(instants[-1].stamp_ns / SECOND)]
            pairs = zip(weighed[0], np.transpose(weighed[1]), strict=True)
            for candidate, cues in sorted(pairs, key=lambda pair: -pair[0].support()):
                if candidate.rays:
                    own = [i for i, head in enumerate(heads) if _is_on(candidate, head, eyes)]
                    if own:
                        del heads[own[0]]  # a second candidate of this head is false
                    yield np.append(bool(own), cues)


def _is_on(candidate: Candidate, head: Array, eyes: dict[str, Array]) -> bool:
    return all(
        np.linalg.norm(np.cross(ray.view.sighting.ray, head - eyes[camera])) < ON_RAY_M
        for camera, ray in candidate.rays.items()
    )
