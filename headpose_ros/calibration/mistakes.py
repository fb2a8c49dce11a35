"""The usual mistakes in a calibration, and which of them would explain a disagreement."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, islice, permutations

import numpy as np

from headpose_ros.calibration.mount import Mount, Rig
from headpose_ros.calibration.paths import LOG_SIZE, Paths
from headpose_ros.calibration.support import SURE_SHARE, Support, support_of, total
from headpose_ros.calibration.verdict import named

MAX_PERMUTED, MAX_SWAPS = 4, 15
UNITS = {"feet": 0.3048, "decimetres": 0.1, "inches": 0.0254, "centimetres": 0.01}
SCALES = (0.5, 2.0, 3.3)
"""Of a calibration whose board or marker was not of the size that it was told."""
BODY_TO_OPTICAL = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])
Setup = tuple[Mount, Paths]
Mistake = tuple[str, dict[str, Setup]]
"""A possible cause in words for the user, and the cameras as they would be without it."""


def cures(
    rig: Rig, paths: Mapping[str, Paths], before: Mapping[str, Support]
) -> Iterator[tuple[str, Support]]:
    """Undoes each usual mistake. Yields those without which the cameras agree, and how well."""
    suspects = sorted(rig, key=lambda camera: before[camera].share)
    for text, undone in _usual_mistakes({c: (rig[c], paths[c]) for c in rig}, suspects):
        mounts = {camera: mount for camera, (mount, _) in undone.items()}
        seen = {camera: own for camera, (_, own) in undone.items()}
        after = support_of(rig | mounts, {**paths, **seen})
        then, now = (total({c: supports[c] for c in undone}) for supports in (before, after))
        is_met = all(after[c].is_sound and 2 * after[c].joined > after[c].seen for c in undone)
        # One head that is still is little evidence for the room, but enough for a mirrored camera.
        is_better = now.beats(then) and total(after).share >= SURE_SHARE
        if is_met and (is_better or total(after).beats(total(before))):
            yield text, total(after)


def _usual_mistakes(setups: dict[str, Setup], suspects: Sequence[str]) -> Iterator[Mistake]:
    """Yields each mistake for all cameras, and for the likeliest suspects one at a time."""
    yield from _mixed_names(setups, suspects)
    yield from _wrong_units(setups)
    for cameras in [list(setups), *([camera] for camera in suspects[:MAX_PERMUTED])]:
        for text, undo in OF_ONE_CAMERA.items():
            yield f"{named(cameras)}: {text}", {c: undo(*setups[c]) for c in cameras}


def _mixed_names(setups: dict[str, Setup], suspects: Sequence[str]) -> Iterator[Mistake]:
    if len(setups) <= MAX_PERMUTED:
        orders = [dict(zip(setups, order, strict=True)) for order in permutations(setups)]
    else:
        cameras = [*suspects, *(camera for camera in setups if camera not in suspects)]
        pairs = sorted(combinations(cameras, 2), key=lambda pair: cameras.index(pair[1]))
        orders = [{a: b, b: a} for a, b in islice(pairs, MAX_SWAPS)]
    for order in orders:
        if moved := {camera: real for camera, real in order.items() if camera != real}:
            cure = ", ".join(f'"{camera}" shows the view of "{c}"' for camera, c in moved.items())
            yield (
                f"{named(moved)}: their names are swapped ({cure}); "
                "rename the footage or topics, or the cameras in the calibration",
                {camera: _read_as(setups[camera], setups[real]) for camera, real in moved.items()},
            )


def _read_as(own: Setup, real: Setup) -> Setup:
    """Returns the same pixels at the same times, as the calibration of `real` reads them."""
    mount = replace(real[0], clock_s=own[0].clock_s, drift=own[0].drift)
    return mount, _stretched(own[1], real[1].viewpoint.bounds.tolist())


def _stretched(paths: Paths, bounds: Sequence[float]) -> Paths:
    """Returns the paths in an image whose left, top, right and bottom have these tangents."""
    (start, end), new = paths.viewpoint.bounds.reshape(2, 2), np.reshape(bounds, (2, 2))
    stretch = (new[1] - new[0]) / (end - start)
    matrix, shift = np.diag([*stretch, 1, 1, 1, np.sign(stretch.prod())]), np.zeros(6)
    matrix[:2, 2], shift[LOG_SIZE] = new[0] - stretch * start, np.log(abs(stretch[1]))
    viewpoint = replace(paths.viewpoint, bounds=np.sort(new, axis=0).ravel())
    return replace(paths.with_channels(matrix, shift), viewpoint=viewpoint)


def _wrong_units(setups: dict[str, Setup]) -> Iterator[Mistake]:
    causes = {
        scale: f"is in {unit}, not metres; multiply each translation by {scale}"
        for unit, scale in UNITS.items()
    }
    for scale in SCALES:
        causes[scale] = (
            f"is too {'small' if scale > 1 else 'large'} for metres; "
            "measure how far apart two cameras are, and scale each translation to match"
        )
    for scale, cause in causes.items():
        undone = {c: (replace(m, position=scale * m.position), p) for c, (m, p) in setups.items()}
        yield f"{named(setups)}: by the size of heads, their calibration {cause}", undone


def _unmirrored(mount: Mount, paths: Paths) -> Setup:
    left, top, right, bottom = paths.viewpoint.bounds
    return mount, _stretched(paths, [right, top, left, bottom])


def _upright(mount: Mount, paths: Paths) -> Setup:
    left, top, right, bottom = paths.viewpoint.bounds
    return mount, _stretched(paths, [right, bottom, left, top])


def _centred(mount: Mount, paths: Paths) -> Setup:
    """Centres the principal point, which a matrix for another image size puts elsewhere."""
    left, top = np.abs(paths.viewpoint.bounds[:2]) + 1e-9
    return mount, _stretched(paths, [-left, -top, left, top])


def _optical(mount: Mount, paths: Paths) -> Setup:
    return replace(mount, rotation=BODY_TO_OPTICAL @ mount.rotation), paths


def _inverted(mount: Mount, paths: Paths) -> Setup:
    return replace(
        mount, rotation=mount.rotation.T, position=-mount.rotation @ mount.position
    ), paths


OF_ONE_CAMERA: dict[str, Callable[[Mount, Paths], Setup]] = {
    "the images are mirrored; turn that off in the camera or its driver": _unmirrored,
    "the images are upside down to the calibration; turn them, or calibrate anew": _upright,
    "the camera matrix is for another image size than its calibration states; "
    "put that size in, or run `headpose calibrate lens`": _centred,
    "the pose is that of a body frame (x forward); "
    "give that of the optical frame (z forward, y down)": _optical,
    "the pose maps the camera to the room; invert it": _inverted,
}
