"""The papers' estimators alone and together, on real stills whose light and sides are changed."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from benchmarks.data import Data, Take
from benchmarks.report import error_and_found, publish
from benchmarks.settings import only
from benchmarks.stages import Outcome, estimate, extract, fuse
from headpose_ros.arrays import Image
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.observations import Frame
from headpose_ros.room.feeds import Feed
from headpose_ros.settings import Preset, Settings

CLASSIC = Settings(preset=Preset.CLASSIC)
GAINS = {
    "Darker": (0.35, 0.35, 0.35),
    "Warm cast": (0.6, 0.9, 1.2),
    "Cold cast": (1.25, 0.95, 0.65),
}
"""Of blue, green and red."""
MIRROR = np.array([-1, 1, 1])


def measure(data: Data) -> None:
    rows = []
    for name, take in variants(data.real("lab_four_people")).items():
        both = estimate(extract(take, CLASSIC), CLASSIC)
        systems = [only(both, "mlp"), only(both, "ferns"), both]
        outcomes = [Outcome.of(fuse(views, CLASSIC), take.reference) for views in systems]
        rows.append([name, *(error_and_found([outcome]) for outcome in outcomes)])
    publish("relit", ["`lab_four_people`", "`mlp`", "`ferns`", "`classic`"], rows)


def variants(take: Take) -> dict[str, Take]:
    def relit(gains: tuple[float, ...]) -> Take:
        return _changed(take, lambda image: cv2.transform(image, np.diag(gains)))

    relits = {name: relit(gains) for name, gains in GAINS.items()}
    return {"As it is": take, "Mirrored": _mirrored(take), **relits}


def _changed(take: Take, change: Callable[[Image], Image]) -> Take:
    def frames() -> Iterator[Frame]:
        return (replace(frame, image=change(frame.image)) for frame in take.recording.frames())

    return Take(replace(take.recording, frames=frames))


def _mirrored(take: Take) -> Take:
    """Mirrors the whole room: its images, its cameras and its reference."""
    recording = _changed(take, lambda image: cv2.flip(image, 1)).recording
    feeds = (Feed.of(_mirrored_camera(camera)) for camera in recording.room.calibrated_cameras)
    rows = [
        replace(row, position=MIRROR * row.position, yaw=angles.wrap(np.pi - row.yaw))
        for row in take.reference
    ]
    return Take(replace(recording, room=recording.room.with_feeds(feeds)), rows)


def _mirrored_camera(camera: Camera) -> Camera:
    matrix, distortions = camera.lens.matrix.copy(), camera.lens.distortions.copy()
    matrix[0, 2], distortions[3] = camera.size[0] - 1 - matrix[0, 2], -distortions[3]
    rotation = MIRROR[:, None] * camera.rotation * MIRROR
    placement = Placement(rotation, MIRROR * camera.placement.translation)
    return Camera(
        camera.name, replace(camera.lens, matrix=matrix, distortions=distortions), placement
    )
