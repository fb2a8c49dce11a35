"""Runs photographs as stills, to count right and false people, and to label further heads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.extraction.extractor import HeadExtractor
from headpose_ros.files.progress import progress
from headpose_ros.geometry.assignment import assign
from headpose_ros.observations import Frame
from headpose_ros.pipeline import Pipeline
from headpose_ros.room.feeds import Feed
from headpose_ros.room.room import Room
from headpose_ros.settings import Settings
from headpose_ros.training.scenes import MarkedHead, Scene

MATCH_HEADS = 0.6
"""A mark this many head heights from a head is that head's."""
SURE = 0.9
FEED = Feed("photograph", "").uncalibrated()


@dataclass(frozen=True)
class Marks:
    """Counts over some photographs."""

    images: int
    heads: int
    found: int
    false: int


def people_in_photographs(scenes: Sequence[Scene], settings: Settings) -> Marks:
    found = false = 0
    for scene in progress(scenes, "Marking"):
        pixels = _reported_pixels(scene, settings)
        matched = {mark for _, mark in matches(scene.heads, pixels)}
        found += len(matched)
        false += sum(i not in matched and not scene.is_unknown(p) for i, p in enumerate(pixels))
    return Marks(len(scenes), sum(len(scene.heads) for scene in scenes), found, false)


def matches(heads: Sequence[MarkedHead], pixels: Sequence[Array]) -> list[tuple[int, int]]:
    """Pairs heads with pixels that are near enough, one to one."""
    gaps = [[math.dist(head.centre, pixel) / head.height for pixel in pixels] for head in heads]
    costs = np.reshape(gaps, (len(heads), len(pixels)))
    return assign(costs, costs <= MATCH_HEADS, 2 * MATCH_HEADS)


def with_judged_heads(scene: Scene, settings: Settings) -> Scene:
    """Adds those heads that the judge is sure of, among the people who have no marked head."""
    extractor, heads = HeadExtractor(FEED, settings), list(scene.heads)
    for crop in extractor.extract(Frame(FEED.name, 0, scene.pyramid.image)).heads:
        sighting, camera = crop.sighting, extractor.camera
        centre = camera.project(sighting.ray)[0]
        is_further = scene.is_unknown(centre) and not matches(scene.heads, [centre])
        if is_further and sighting.probability > SURE:
            px_per_radian = np.hypot(*camera.upright_axes(sighting.ray)[:, 1])
            heads.append(MarkedHead(centre, sighting.angular_size * px_per_radian))
    return replace(scene, heads=heads)


def _reported_pixels(scene: Scene, settings: Settings) -> list[Array]:
    feed = FEED.with_size(tuple(scene.size.tolist()))
    pipeline = Pipeline(Room({feed.name: feed}, settings))
    (poses,) = pipeline.run([Frame(feed.name, 0, scene.pyramid.image)])
    return [feed.camera.project(head.position)[0] for head in poses.heads]
