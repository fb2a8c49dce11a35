"""Fits the weights of `fusion.existence` on validation people and photographs.

Rendered rooms are too clean. So their cameras are made to miss heads, to misplace them and to mark
things, and are only as sure of either as the judge is in the photographs.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from statistics import mode

import cv2
import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from benchmarks import sitting
from benchmarks.data import Data, Take
from benchmarks.stages import estimate, extract
from benchmarks.tracking import ALL, RIGS, only
from headpose_ros.arrays import Array
from headpose_ros.fusion.existence import Cues
from headpose_ros.fusion.fuser import Fuser
from headpose_ros.geometry.assignment import assign
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.observations import SECOND, Frame, HeadView, HeadViews
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recording import open_recording
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.trajectories import Trajectories
from headpose_ros.room.room import Room
from headpose_ros.settings import Settings
from headpose_ros.stages.room import RoomStage
from headpose_ros.training.marks import FEED, matches
from headpose_ros.training.scenes import coco
from headpose_ros.training.verdicts import ZOOMS

MISSED_SHARE, MISPLACED_SHARE, SPELL_S = 0.2, 0.15, 4
"""Of heads, and for how long a camera keeps making the same mistakes."""
HARD_DRAWS = 20
"""Every fourth spell is dim: each head is then the hardest of so many in the photographs."""
DOUBTFUL = 0.3
"""Any other mark counts as lifelike, also that of a dim portrait."""
ON_RAY_M = 0.17
MISSING_COSTS = 1.5
"""Times as much as a false person, who shows in the tables and can be struck out."""
SHRINKAGE = 3e-4
Identities = dict[tuple[str, int, int], str]
"""The person of each true sighting, by its camera, stamp and track."""


def measure(data: Data) -> None:
    stills, marks = _photographs(data)
    walks = [Take(open_recording(folder)) for folder in data.sources.validation_rooms()]
    takes = [
        *walks,
        sitting.tables(data, "validation", seeds=1)[0],
        *sitting.portraits(data, "validation"),
    ]
    rng, rooms = np.random.default_rng(0), []
    for take in takes:
        clean = estimate(extract(take, Settings()), Settings())
        views, identities = list(_spoiled(clean, marks, rng)), _identities(clean, take.reference)
        rigs = (*RIGS.values(), ALL[2:3], ALL[1::2])
        rooms.append([row for rig in rigs for row in _weighed(only(views, rig), identities)])
    # Each room weighs alike, and the photographs as much as all of them.
    shares = [np.full(len(stills), 0.5 / len(stills))]
    shares += [np.full(len(room), 0.5 / len(room) / len(rooms)) for room in rooms]
    rows = np.vstack([stills, *rooms])
    weights = _fitted(rows, np.concatenate(shares) * np.where(rows[:, 0], MISSING_COSTS, 1))
    print(f"{len(stills)} candidates in photographs, and {len(rows) - len(stills)} in rooms")
    print("WEIGHTS =", dict(zip(Cues._fields, weights, strict=True)))


def _fitted(rows: Array, shares: Array) -> list[float]:
    """Returns the weights of a logistic regression of the first column on the others."""
    signs, cues = 2 * rows[:, 0] - 1, rows[:, 1:]
    best = minimize(
        lambda w: SHRINKAGE * w @ w - log_expit(signs * (cues @ w)) @ shares,
        np.zeros(cues.shape[1]),
    )
    return list(np.round(best.x, 1).tolist())


def _photographs(data: Data) -> tuple[list[Array], dict[bool, list[HeadView]]]:
    """Returns a row for each candidate, and their views by whether they are of heads."""
    rows = []
    marks: dict[bool, list[HeadView]] = {True: [], False: []}
    for scene, zoom in product(coco(data.folder, "validation"), ZOOMS):
        image = cv2.resize(scene.pyramid.image, None, fx=zoom, fy=zoom)
        feed = FEED.with_size(image.shape[1::-1])
        pipeline = Pipeline(Room({feed.name: feed}))
        list(pipeline.run([Frame(feed.name, 0, image)]))
        if weighed := pipeline.fuser.tracker.weighed:
            pixels = [feed.camera.project(c.motion.position)[0] / zoom for c in weighed[0]]
            heads = {index for _, index in matches(scene.heads, pixels)}
            for index, cues in enumerate(np.transpose(weighed[1])):
                if index in heads or not scene.is_unknown(pixels[index]):
                    rows.append(np.append(index in heads, cues))
                    marks[index in heads].append(weighed[0][index].rays[feed.name].view)
    return rows, marks


def _spoiled(
    views: list[HeadViews], marks: dict[bool, list[HeadView]], rng: np.random.Generator
) -> Iterator[HeadViews]:
    def any_mark(is_head: bool) -> HeadView:
        return marks[is_head][rng.integers(len(marks[is_head]))]

    @cache
    def thing(viewpoint: Viewpoint, spell: int) -> HeadView:
        mark, ray = any_mark(False), np.append(rng.uniform(-0.4, 0.4, 2), 1) @ viewpoint.rotation
        size = np.exp(rng.uniform(-4, -2))
        moved = replace(mark.sighting, track=-1 - spell, ray=_unit(ray), angular_size=size)
        return replace(mark, sighting=moved)

    @cache
    def mistakes(_camera: str, spell: int, _track: int) -> tuple[float, Array]:
        """Returns a head's probability, or 0 if it is missed, and its shift in head heights."""
        draws = HARD_DRAWS if spell % 4 == 1 else 1
        probability = min(any_mark(True).sighting.probability for _ in range(draws))
        probability *= rng.random() > MISSED_SHARE
        return probability, rng.normal(0, 0.6, 3) * (rng.random() < MISPLACED_SHARE)

    for frame in views:
        spell, heads = frame.stamp_ns // (SPELL_S * SECOND), []
        for view, seen in (
            (v, v.sighting) for v in frame.heads if v.sighting.probability > DOUBTFUL
        ):
            probability, shift = mistakes(frame.viewpoint.camera, spell, seen.track)
            ray = _unit(seen.ray + shift * seen.angular_size)
            spoiled = replace(seen, ray=ray, probability=probability)
            heads += [replace(view, sighting=spoiled)] if probability else []
        yield replace(frame, heads=(*heads, thing(frame.viewpoint, spell)))


def _unit(vector: Array) -> Array:
    return np.asarray(vector / np.linalg.norm(vector))


def _identities(views: list[HeadViews], reference: list[PoseRow]) -> Identities:
    truth, identities = Trajectories(reference, max_gap_s=1, hold_s=0.1), {}
    for frame in views:
        eye, rows = frame.viewpoint.position, truth.at(frame.stamp_ns / SECOND)
        offsets = np.reshape([row.position - eye for row in rows], (-1, 1, 3))
        rays = np.reshape([view.sighting.ray for view in frame.heads], (-1, 3))
        misses_m = np.linalg.norm(np.cross(rays, offsets), axis=2)
        for row, view in assign(misses_m, misses_m < ON_RAY_M, 2 * ON_RAY_M):
            key = frame.viewpoint.camera, frame.stamp_ns, frame.heads[view].sighting.track
            identities[key] = rows[row].person
    return identities


def _weighed(views: list[HeadViews], identities: Identities) -> Iterator[Array]:
    """Yields for each candidate at each instant whether it is a person, and its cues."""
    fuser = Fuser(Settings())
    stage = RoomStage(fuser)
    for frame in views:
        if (instants := stage.add(frame)) and (weighed := fuser.tracker.weighed):
            taken: set[str | None] = {None}  # a second candidate of one person is false
            pairs = zip(weighed[0], np.transpose(weighed[1]), strict=True)
            for candidate, cues in sorted(pairs, key=lambda p: (-p[0].exists, -p[0].support())):
                people = [
                    identities.get((camera, instants[-1].stamp_ns, ray.view.sighting.track))
                    for camera, ray in candidate.rays.items()
                ]
                if free := [person for person in people if person not in taken]:
                    taken.add(mode(free))
                if people:
                    yield np.append(bool(free), cues)
