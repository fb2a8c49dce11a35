"""Each head's place in each camera's picture, by which results join with other tools' boxes."""

from collections.abc import Iterator

import numpy as np

from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.results.participants import Participants
from headpose_ros.results.rows import indices_by


def pixel_lines(people: Participants) -> Iterator[list[object]]:
    """Yields time, participant, camera, centre and height, wherever a camera covers the head."""
    moves = people.results.moves
    for name, rows in people.everyone.items():
        times_s, places = rows.column("time_s"), rows.column("position")
        spells = indices_by(np.searchsorted(moves.times_s, times_s + 1e-4, side="right"))
        for stated in people.results.cameras:
            for spell in spells.values():
                camera = moves.at(stated, times_s[spell[0]])
                if not len(shown := spell[camera.viewpoint.covers(places[spell])]):
                    continue
                sights = places[shown] - camera.position
                down = np.cross(sights, camera.rotation[0])
                down *= HEAD_HEIGHT_M / 2 / np.linalg.norm(down, axis=1, keepdims=True)
                centres, tops, chins = (
                    camera.project(places[shown] + n * down) for n in (0, -1, 1)
                )
                pixels = np.column_stack([centres, np.linalg.norm(chins - tops, axis=1)]).round(1)
                for time_s, figures in zip(times_s[shown].tolist(), pixels.tolist(), strict=True):
                    yield [time_s, name, camera.name, *figures]
