"""Applies what has been found out about a camera to its views, and puts it into words."""

import math
from dataclasses import replace

from headpose_ros.arrays import Array
from headpose_ros.calibration.bumps import LEAST_TURN, USUAL_SHIFT_M
from headpose_ros.calibration.clocks import LEAST_OFFSET_S
from headpose_ros.calibration.mount import Mount
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.geometry.orientation import crown_of, roll_of
from headpose_ros.observations import SECOND, Correction, Corrections, Estimate, HeadView, HeadViews


def mount_of(stated: Viewpoint, correction: Correction) -> Mount:
    return replace(Mount.of(correction.viewpoint or stated), clock_s=correction.time_offset_s)


def correction_of(stated: Viewpoint, mount: Mount, origin_ns: int) -> Correction:
    """Leaves out what is back in place. The mount's times count from `origin_ns`."""
    offset_s = mount.clock_s - mount.drift * origin_ns / SECOND
    clock = Correction(offset_s * (abs(offset_s) >= LEAST_OFFSET_S), clock_rate=1 + mount.drift)
    turn, shift_m = mount.turn_to(Mount.of(stated)), math.dist(mount.position, stated.position)
    if turn < LEAST_TURN / 2 and shift_m < USUAL_SHIFT_M:
        return clock
    real = replace(stated, position=mount.position, rotation=mount.rotation)
    return replace(clock, viewpoint=real, turn=turn)


def retimed(views: HeadViews, correction: Correction) -> HeadViews:
    offset_ns = correction.offset_ns
    return replace(views, stamp_ns=views.stamp_ns + offset_ns) if offset_ns else views


def placed_views(views: HeadViews, correction: Correction) -> HeadViews:
    """Returns the views as the camera has them from where it really is."""
    if (real := correction.viewpoint) is None:
        return views
    turn = real.rotation.T @ views.viewpoint.rotation
    floor_m = 0.0 if correction.is_bumped else -correction.height_m
    return replace(
        views,
        viewpoint=replace(
            views.viewpoint, position=real.position, rotation=real.rotation, floor_m=floor_m
        ),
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
    if (rate := correction.clock_rate) != 1:
        remarks.append(
            f"its stated frame rate is {abs(rate - 1):.1%} too {'high' if rate > 1 else 'low'}, "
            "which is corrected"
        )
    elif offset_s := correction.time_offset_s:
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
            f"by the people, it looks {abs(pitch_deg):.0f}° "
            f"{'down' if pitch_deg > 0 else 'up'} from {correction.height_m:.1f} m above the floor"
        )
    return remarks
