"""Refuses footage in which a result's heads are not where it has found them."""

import numpy as np

from headpose_ros.errors import InputError
from headpose_ros.extraction.judge import Judge, body_window
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.imaging.pyramid import Pyramid
from headpose_ros.models import Models
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.rows import PoseTable
from headpose_ros.results.seeking import Seeker
from headpose_ros.results.stored import Results
from headpose_ros.settings import Settings

INSTANTS, HEADS_AN_INSTANT = 5, 4
LEAST_SHARE = 0.5
"""Of those heads, which some camera has to show. Footage that was run shows nearly all."""


def require_same(results: Results, recording: Recording, first_ns: int) -> None:
    rows = PoseTable.of(results.rows)
    rows = rows[np.flatnonzero(rows.column("views"))]
    seeker, judge = Seeker(recording, first_ns, results.frame_s), Judge(Models.of(Settings()))
    times_s, are_shown = rows.column("time_s"), []
    for time_s in np.unique(
        times_s[np.linspace(0, len(rows) - 1, INSTANTS, dtype=int)] if rows else []
    ):
        if not (frames := seeker.at(time_s)):
            raise InputError(
                f"{recording.path}: has no image at {time_s:.1f} s, as the run's footage has; "
                "name that with --recording"
            )
        views = [
            (results.moves.at(recording.room.cameras[name], time_s), Pyramid(frame.image))
            for name, (frame, _) in frames.items()
        ]
        for place in rows[np.flatnonzero(times_s == time_s)[:HEADS_AN_INSTANT]].column("position"):
            is_shown = False
            for camera, pyramid in (view for view in views if view[0].viewpoint.sees(place)):
                distance_m = np.linalg.norm(place - camera.position)
                axes = camera.upright_axes((place - camera.position) / distance_m)
                height = float(HEAD_HEIGHT_M / distance_m)
                window = body_window(camera.project(place)[0], height, axes, judge.side)
                is_shown = is_shown or judge.log_odds(pyramid.cut(window)) > 0
            are_shown.append(is_shown)
    if sum(are_shown) < LEAST_SHARE * len(are_shown):
        raise InputError(
            f"{recording.path}: does not show the run's people where they were; "
            "name the footage that was run with --recording"
        )
