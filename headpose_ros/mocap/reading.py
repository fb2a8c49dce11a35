"""Chooses the rigid bodies in a bag or a table, and refuses those that cannot be heads."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.names import Names
from headpose_ros.messages.tf_tree import is_head_frame
from headpose_ros.mocap.bags import bag_sources
from headpose_ros.mocap.bodies import Body
from headpose_ros.mocap.samples import COLUMNS, Sample
from headpose_ros.mocap.search import MIN_INSTANTS
from headpose_ros.mocap.tables import table_samples
from headpose_ros.recordings.bag import Bag, is_bag
from headpose_ros.room.plausibility import MAX_SPAN_M
from headpose_ros.room.room import ROOM_FRAME

JUMP_M, MAX_M_PER_S = 0.2, 10
MAX_BODIES, MAX_SPAN_S = 32, 24 * 3600
CHOOSE = "name the heads with --bodies"


class _Track(NamedTuple):
    frame: str
    samples: Array
    body: Body


def read_bodies(
    path: Path, names: Sequence[str] | None, room_frame: str = ROOM_FRAME
) -> dict[str, Body]:
    """Returns those with these names, or else all. Some may have too few poses to be of use."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder; name a bag or a table")
    sources = bag_sources(Bag(path)) if is_bag(path) else [table_samples(path)]
    if names:
        tracks = _named(path, sources, [name.strip("/") for name in names])
    else:
        tracks = _likeliest(sources, room_frame)
    moving = {name: track for name, track in tracks.items() if track.body.moves}
    if not moving:
        raise InputError(
            f"{path}: holds no poses that move; give a bag with PoseStamped, TransformStamped, "
            "RigidBodies, Odometry or TF, or a table with a row per pose"
        )
    if len(moving) > MAX_BODIES:
        raise InputError(f"{path}: over {MAX_BODIES} bodies; {CHOOSE}")
    _require_plausible(path, moving)
    return {name: track.body for name, track in tracks.items()}


def _tracks(samples: Iterable[Sample]) -> dict[str, _Track]:
    values: dict[str, array[float]] = defaultdict(lambda: array("d"))
    frames = {}
    for name, frame, numbers in samples:
        values[name].extend(numbers)
        frames[name] = frame
    tables = {name: np.reshape(flat, (-1, len(COLUMNS))) for name, flat in values.items()}
    return {name: _Track(frames[name], table, Body.of(table)) for name, table in tables.items()}


def _named(path: Path, sources: Iterable[Iterable[Sample]], names: list[str]) -> dict[str, _Track]:
    tracks: dict[str, _Track] = {}
    for source in sources:
        tracks = _tracks(source) | tracks
        present = Names(tracks)
        if not (missing := [name for name in names if not present.find(name)]):
            return {name: tracks[name] for name in map(present.spelling, names)}
    raise InputError(
        f'{path} has no body "{missing[0]}"; it has: {", ".join(sorted(tracks)) or "none"}. '
        "Correct --bodies"
    )


def _likeliest(sources: Iterable[Iterable[Sample]], room_frame: str) -> dict[str, _Track]:
    """Takes the first source that streams poses, which a topic of a few goals does not."""
    sparse: dict[str, _Track] = {}
    for tracks in map(_tracks, sources):
        # A bag without HeadPoses gives our own heads away only by their frame.
        others = {
            n: t for n, t in tracks.items() if not (t.frame == room_frame and is_head_frame(n))
        }
        if others and all(track.frame != room_frame for track in others.values()):
            tracks = others
        if any(len(track.body.times_s) >= MIN_INSTANTS for track in tracks.values()):
            return tracks
        sparse = sparse or tracks
    return sparse


def _require_plausible(path: Path, tracks: Mapping[str, _Track]) -> None:
    if len({track.frame for track in tracks.values()}) > 1:
        listed = ", ".join(f'"{name}" in "{track.frame}"' for name, track in tracks.items())
        raise InputError(f"{path}: the frames differ ({listed}); {CHOOSE}")
    ends_s = np.array([track.body.times_s[[0, -1]] for track in tracks.values()])
    if np.ptp(ends_s) > MAX_SPAN_S:
        raise InputError(
            f"{path}: its times span more than a day, from {ends_s.min():.1f} to "
            f"{ends_s.max():.1f}; give them in seconds, and delete any row without a true time"
        )
    for name, track in tracks.items():
        if (span_m := np.ptp(track.body.positions, axis=0).max()) > MAX_SPAN_M / 2:
            raise InputError(
                f'{path}: body "{name}" moves by {span_m:.0f} m; are these millimetres? '
                "Give the positions in metres"
            )
        steps_s, steps_m = _steps(track.samples)
        if np.mean(steps_m > np.maximum(JUMP_M, MAX_M_PER_S * steps_s)) > 0.2:
            raise InputError(
                f'{path}: body "{name}" jumps about; if it is several, tell them apart by a '
                'column "person", and give the positions in metres'
            )
        if np.mean((steps_s == 0) & (steps_m > 0)) > 0.5:
            raise InputError(
                f'{path}: most poses of "{name}" share their time with another; '
                "give the times with all their digits"
            )


def _steps(samples: Array) -> tuple[Array, Array]:
    """Returns the seconds and the metres from each known position to the next."""
    known = samples[np.isfinite(samples).all(axis=1) & samples[:, 1:4].any(axis=1)]
    steps = np.diff(known[np.argsort(known[:, 0], kind="stable"), :4], axis=0)
    return steps[:, 0], np.linalg.norm(steps[:, 1:], axis=1)
