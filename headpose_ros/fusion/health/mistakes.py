"""The usual mistakes in a calibration, each with what the cameras would have seen without it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice, permutations
from typing import NamedTuple

import numpy as np

from headpose_ros.fusion.health.traces import Trace, Traces
from headpose_ros.views.rays import ACROSS_M

MAX_PERMUTED, MAX_SWAPS, MAX_SUSPECTS = 4, 15, 4
UNITS = {"feet": 0.3048, "decimetres": 0.1, "inches": 0.0254, "centimetres": 0.01}
SCALES = (0.5, 2.0, 3.3)
"""Of a calibration whose board or marker was not of the size that it was told."""
BODY_TO_OPTICAL = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])
MIN_OFF_CENTRE = 0.1
DISTORTED_M = 0.1
"""A wrong matrix has also undone the lens's distortion around the wrong middle."""


class Mistake(NamedTuple):
    """Holds a possible cause, in words for the user, and the traces as it would change them."""

    text: str
    undone: Traces
    doubt_m: float = ACROSS_M
    """How far off their rays may be even so."""


def usual_mistakes(traces: Traces, suspects: Sequence[str]) -> Iterator[Mistake]:
    """Yields each mistake for all cameras, and for the likeliest suspects one at a time."""
    yield from _mixed_names(traces, suspects)
    yield from _wrong_units(traces)
    for cameras in [list(traces), *([camera] for camera in suspects[:MAX_SUSPECTS])]:
        for text, undo in OF_ONE_CAMERA.items():
            undone = {camera: undo(traces[camera]) for camera in cameras}
            if changed := {c: trace for c, trace in undone.items() if trace is not traces[c]}:
                doubt_m = DISTORTED_M if undo is _centred else ACROSS_M
                yield Mistake(f"{named(changed)}: {text}", changed, doubt_m)


def named(cameras: Iterable[str]) -> str:
    """Returns `camera "a"`, or `cameras "a", "b"`."""
    names = [f'"{camera}"' for camera in sorted(cameras)]
    return f"{'camera' if len(names) == 1 else 'cameras'} {', '.join(names)}"


def _mixed_names(traces: Traces, suspects: Sequence[str]) -> Iterator[Mistake]:
    if len(traces) <= MAX_PERMUTED:
        orders = [dict(zip(traces, order, strict=True)) for order in permutations(traces)]
    else:
        cameras = [*suspects, *(camera for camera in traces if camera not in suspects)]
        pairs = sorted(combinations(cameras, 2), key=lambda pair: cameras.index(pair[1]))
        orders = [{a: b, b: a} for a, b in islice(pairs, MAX_SWAPS)]
    for order in orders:
        if moved := {camera: real for camera, real in order.items() if camera != real}:
            cure = ", ".join(f'"{camera}" shows the view of "{c}"' for camera, c in moved.items())
            yield Mistake(
                f"{named(moved)}: their names are swapped ({cure}); "
                "rename the footage or topics, or the cameras in the calibration",
                {camera: _moved(traces[camera], traces[real]) for camera, real in moved.items()},
            )


def _moved(trace: Trace, real: Trace) -> Trace:
    """Returns the same pixels, as the calibration of `real` reads them."""
    return _through_bounds(trace, real, real.viewpoint.bounds.tolist())


def _through_bounds(trace: Trace, real: Trace, bounds: Sequence[float]) -> Trace:
    """Stretches the image of `trace` to these tangents, and gives it the pose of `real`."""
    (start, end), (new_start, new_end) = (
        trace.viewpoint.bounds.reshape(2, 2),
        np.reshape(bounds, (2, 2)),
    )
    optical, stretch = trace.optical(), (new_end - new_start) / (end - start)
    tangents = new_start + stretch * (optical[..., :2] / optical[..., 2:] - start)
    depths = optical[..., 2:] / abs(stretch[1])  # a head that is larger is nearer
    box = np.sort([new_start, new_end], axis=0).ravel()
    viewpoint = replace(real.viewpoint, bounds=box)
    return trace.seen_from(viewpoint, np.concatenate([tangents * depths, depths], axis=-1))


def _wrong_units(traces: Traces) -> Iterator[Mistake]:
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
        undone = {camera: _scaled(trace, scale) for camera, trace in traces.items()}
        yield Mistake(f"{named(traces)}: by the size of heads, their calibration {cause}", undone)


def _scaled(trace: Trace, scale: float) -> Trace:
    position = scale * trace.viewpoint.position
    return replace(trace, viewpoint=replace(trace.viewpoint, position=position))


def _unmirrored(trace: Trace) -> Trace:
    left, top, right, bottom = trace.viewpoint.bounds
    return replace(_through_bounds(trace, trace, [right, top, left, bottom]), pans=-trace.pans)


def _upright(trace: Trace) -> Trace:
    left, top, right, bottom = trace.viewpoint.bounds
    return _through_bounds(trace, trace, [right, bottom, left, top])


def _centred(trace: Trace) -> Trace:
    """Centres the principal point, which a matrix for another image size puts elsewhere."""
    left, top, right, _ = trace.viewpoint.bounds
    if max(left, top) >= 0 or abs(left + right) < MIN_OFF_CENTRE * (right - left):
        return trace
    return _through_bounds(trace, trace, [left, top, -left, -top])


def _optical(trace: Trace) -> Trace:
    rotation = BODY_TO_OPTICAL @ trace.viewpoint.rotation
    return trace.seen_from(replace(trace.viewpoint, rotation=rotation), trace.optical())


def _inverted(trace: Trace) -> Trace:
    rotation, position = trace.viewpoint.rotation, trace.viewpoint.position
    viewpoint = replace(trace.viewpoint, rotation=rotation.T, position=-rotation @ position)
    return trace.seen_from(viewpoint, trace.optical())


OF_ONE_CAMERA: dict[str, Callable[[Trace], Trace]] = {
    "the images are mirrored; turn that off in the camera or its driver": _unmirrored,
    "the images are upside down to the calibration; turn them, or calibrate anew": _upright,
    "the camera matrix is for another image size than its calibration states; "
    "put that size in, or run `headpose calibrate lens`": _centred,
    "the pose is that of a body frame (x forward); "
    "give that of the optical frame (z forward, y down)": _optical,
    "the pose maps the camera to the room; invert it": _inverted,
}
