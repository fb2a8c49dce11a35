"""Finds, in a few seconds of heads, which clocks of a room are off and what was bumped."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.fitting.adjustment import adjust, instants_of
from headpose_ros.fusion.fitting.meetings import meetings_of, pairs_at_one_instant
from headpose_ros.fusion.fitting.mount import BIASES, CLOCK, PARTS, PLACE, TURN, Mount, Part, Rig
from headpose_ros.fusion.fitting.paths import Paths
from headpose_ros.fusion.fitting.support import Support, support_of
from headpose_ros.fusion.health.clocks import offsets_by_motion
from headpose_ros.fusion.health.traces import Traces

SOUND_SHARE, FLAWLESS_SHARE = 0.5, 0.85
MIN_EVIDENCE = 12.0
"""More than one head can give that stays in its place."""
LEAST_OFFSET_S, CLOCK_GAIN, BUMP_GAIN = 0.04, 1.05, 2.0
"""A repair has to make this many times as many heads meet."""
MAX_BUMP, BUMP_M, MAX_BUMP_M = np.radians(40), 0.08, 0.5
VOTE_SIGMA, MAX_VOTERS = np.radians(1.5), 300
SAME_SIZE, SAME_YAW = 0.3, np.radians(60)
CLOCK_DOUBTS_M, BUMP_DOUBTS_M = (0.1, 0.06), (0.2, 0.1, 0.06)


@dataclass(frozen=True)
class Repairs:
    """Holds what one stretch of time has shown."""

    sound: frozenset[str] = frozenset()
    """The cameras that others have confirmed as they were."""
    clocks_s: dict[str, float] = field(default_factory=dict)
    """What to add to each camera that could be timed, up to a constant. Empty if they agree."""
    placed: dict[str, Mount] = field(default_factory=dict)


def repairs_of(traces: Traces) -> Repairs:
    paths = {camera: Paths.of(trace) for camera, trace in traces.items()}
    rig = {camera: Mount.of(trace.viewpoint) for camera, trace in traces.items()}
    if sum(of_camera.heads.are_seen.any() for of_camera in paths.values()) < 2:
        return Repairs()
    supports = support_of(rig, paths)
    sound = frozenset(camera for camera, support in supports.items() if _is_sound(support))
    if all(s.share > FLAWLESS_SHARE or s.compared < MIN_EVIDENCE / 2 for s in supports.values()):
        return Repairs(sound)
    if clocks_s := _clocks(rig, paths, offsets_by_motion(traces), supports):
        return Repairs(frozenset(), clocks_s)
    suspects = [c for c, s in supports.items() if s.compared >= MIN_EVIDENCE and c not in sound]
    for camera in sorted(suspects, key=lambda camera: supports[camera].share)[:2]:
        if mount := _placed_again(camera, rig, paths, supports[camera]):
            return Repairs(sound, placed={camera: mount})
    return Repairs(sound)


def _is_sound(support: Support) -> bool:
    return support.met >= MIN_EVIDENCE and support.share >= SOUND_SHARE


def _clocks(
    rig: Rig, paths: Mapping[str, Paths], rough_s: dict[str, float], before: Mapping[str, Support]
) -> dict[str, float]:
    """Refines the offsets, and keeps those after which a camera's heads meet the others'."""
    if max(map(abs, rough_s.values()), default=0) < LEAST_OFFSET_S:
        return {}
    guess = {camera: replace(rig[camera], clock_s=offset) for camera, offset in rough_s.items()}
    free: dict[str, list[Part]] = {camera: [CLOCK, BIASES] for camera in guess}
    free[next(iter(guess))].remove(CLOCK)
    if (adjusted := adjust(guess, paths, free, CLOCK_DOUBTS_M, [])) is None:
        return {}
    timed = {camera: replace(rig[camera], clock_s=m.clock_s) for camera, m in adjusted.rig.items()}
    after = support_of(rig | timed, paths)
    found = {c: timed[c].clock_s for c in timed if _is_sound(after[c])}
    is_off = len(found) > 1 and np.ptp(list(found.values())) >= LEAST_OFFSET_S
    has_gained = any(after[camera].share > CLOCK_GAIN * before[camera].share for camera in found)
    return found if is_off and has_gained else {}


def _placed_again(
    camera: str, rig: Rig, paths: Mapping[str, Paths], before: Support
) -> Mount | None:
    others = {name: mount for name, mount in rig.items() if name != camera}
    if (
        len(others) < 2
        or (turn := _likeliest_turn(rig[camera], paths[camera], others, paths)) is None
    ):
        return None
    step = np.zeros(PARTS)
    step[TURN] = turn

    def stays_near(moved: Rig) -> Array:
        return np.asarray(np.arcsinh((moved[camera].position - rig[camera].position) / BUMP_M))

    guess = others | {camera: rig[camera].moved(step)}
    free = {name: [BIASES] for name in others} | {camera: [TURN, PLACE, BIASES]}
    if (adjusted := adjust(guess, paths, free, BUMP_DOUBTS_M, [stays_near])) is None:
        return None
    mount = adjusted.rig[camera]
    after = support_of(others | {camera: mount}, paths)[camera]
    is_near = np.linalg.norm(mount.position - rig[camera].position) < MAX_BUMP_M
    return (
        mount if is_near and _is_sound(after) and after.share > BUMP_GAIN * before.share else None
    )


def _likeliest_turn(
    mount: Mount, own: Paths, others: Rig, paths: Mapping[str, Paths]
) -> Array | None:
    """Lets each pair of heads of one size and yaw vote for the turn that makes them one."""
    times_s = instants_of(others, paths)
    room, heads = meetings_of(others, paths, times_s, BUMP_DOUBTS_M[-1]).shared(), own.at(times_s)
    seen = mount.read(heads.channels[heads.are_seen])
    theirs, ours = pairs_at_one_instant(room.instants, heads.are_seen.nonzero()[0])
    sights = room.points[theirs] - mount.position
    distances = np.linalg.norm(sights, axis=1)
    can_be_one = (
        (np.abs(np.log(distances / seen.depths[ours])) < SAME_SIZE)
        & (np.abs(np.angle(room.faces[theirs] * seen.faces[ours].conj())) < SAME_YAW)
        & ((seen.rays[ours] * sights).sum(axis=1) > np.cos(MAX_BUMP) * distances)
    )
    if not can_be_one.any():
        return None
    every = max(1, can_be_one.sum() // MAX_VOTERS)
    votes = np.cross(seen.rays[ours], sights / distances[:, None])[can_be_one][::every]
    nearness = np.exp(-0.5 * (np.linalg.norm(votes[:, None] - votes, axis=-1) / VOTE_SIGMA) ** 2)
    return np.asarray(votes[(nearness @ room.weights()[theirs][can_be_one][::every]).argmax()])
