"""Applies what has been found out about a camera to its views, and puts it into words."""

import math
from dataclasses import replace

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles
from headpose_ros.geometry.orientation import crown_of, roll_of
from headpose_ros.observations import SECOND, Correction, Corrections, Estimate, HeadView, HeadViews


def corrected(views: HeadViews, corrections: Corrections) -> HeadViews:
    if (correction := corrections.cameras.get(views.viewpoint.camera)) is None:
        return views
    views = replace(views, stamp_ns=views.stamp_ns + round(correction.time_offset_s * SECOND))
    if (real := correction.viewpoint) is None:
        return views
    turn = real.rotation.T @ views.viewpoint.rotation
    return replace(
        views,
        viewpoint=replace(views.viewpoint, position=real.position, rotation=real.rotation),
        heads=tuple(turned_view(view, turn) for view in views.heads),
    )


def turned_view(view: HeadView, turn: Array) -> HeadView:
    """Returns it after a turn of the room.

    Pan stays, since the networks read it about the vertical that the body shows.
    """

    def turned(estimate: Estimate) -> Estimate:
        if math.isnan(estimate.tilt):
            return estimate
        yaw = angles.azimuth(-view.sighting.ray) + estimate.pan
        face = turn @ angles.direction(yaw, estimate.tilt)
        crown = turn @ crown_of(yaw, estimate.tilt, estimate.roll)
        return replace(estimate, tilt=angles.elevation(face), roll=roll_of(face, crown))

    sighting = replace(view.sighting, ray=turn @ view.sighting.ray)
    return HeadView(sighting, tuple(map(turned, view.estimates)))


def remarks_on(corrections: Corrections) -> list[str]:
    """Returns a sentence for each thing that is corrected."""
    return [
        f'camera "{camera}": {remark}'
        for camera, correction in sorted(corrections.cameras.items())
        for remark in _remarks(correction)
    ]


def _remarks(correction: Correction) -> list[str]:
    remarks = []
    if offset_s := correction.time_offset_s:
        side = "behind" if offset_s > 0 else "ahead of"
        remarks.append(f"its clock is {abs(offset_s):.2f} s {side} the others, which is corrected")
    if correction.is_bumped:
        remarks.append(
            f"it has turned by {math.degrees(correction.turn):.0f}°, as after a bump, and is "
            "placed again by the others; to keep that, run `headpose calibrate people --anew`"
        )
    elif correction.viewpoint:
        pitch_deg = -math.degrees(angles.elevation(correction.viewpoint.rotation[2]))
        remarks.append(
            f"by the people who walk, it looks {abs(pitch_deg):.0f}° "
            f"{'down' if pitch_deg > 0 else 'up'} from {correction.height_m:.1f} m above the floor"
        )
    return remarks
