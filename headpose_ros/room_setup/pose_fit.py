"""Finds where cameras hang from room points and their pixels."""

import shutil
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.names import Names
from headpose_ros.files.output import staged
from headpose_ros.files.records import read_records
from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.geometry.lens import Lens
from headpose_ros.recordings.recording import Recording
from headpose_ros.room.calibration import read_feeds, write_calibration
from headpose_ros.room.feeds import ASSUMED_FOV_DEG, Feed
from headpose_ros.room.plausibility import require_plausible
from headpose_ros.room_setup.patterns import MARKER_CORNERS, find_marker

MIN_POINTS = 4
FOCAL_RATIOS, GUESS_PX = np.geomspace(0.25, 4, 281), 0.5
"""Over the guessed focal length, and the error that it is worth to be e times off the guess."""
MARKER_FRAMES = 30
"""Per camera. The median over them removes noise, and anyone walking past."""
MAX_ERROR_SHARE = 0.015
"""Of the image's width. Beyond it, the points contradict each other."""


@dataclass(frozen=True)
class Landmarks:
    """Pairs room points with the pixels at which one camera sees them."""

    points: Array
    pixels: Array


def marker_landmarks(recording: Recording, side_m: float) -> dict[str, Landmarks]:
    seen = defaultdict(list)
    for frame in islice(recording.frames(), MARKER_FRAMES * len(recording.room.feeds)):
        if (corners := find_marker(frame.image)) is not None:
            seen[frame.camera].append(corners)
    if blind := [name for name in recording.room.feeds if name not in seen]:
        raise InputError(
            f'camera "{blind[0]}" does not see the marker; use a larger one, or --points'
        )
    return {c: Landmarks(side_m * MARKER_CORNERS, np.median(s, axis=0)) for c, s in seen.items()}


def with_guessed_lenses(recording: Recording) -> list[Feed]:
    """Returns the cameras, with a usual webcam's lens for each that has none."""
    feeds = dict(recording.room.feeds)
    for frame in islice(recording.frames(), MARKER_FRAMES * len(feeds)):
        if (feed := feeds[frame.camera]).lens is None:
            feeds[feed.name] = replace(feed, fov_deg=ASSUMED_FOV_DEG).with_size(
                frame.image.shape[1::-1]
            )
    return list(feeds.values())


def read_landmarks(path: Path, cameras: Collection[str] = ()) -> dict[str, Landmarks]:
    """Returns the points per camera. With the room's `cameras`, any other name is refused."""
    columns, rows = ("x_m", "y_m", "z_m", "u_px", "v_px"), defaultdict(list)
    known = Names(cameras)
    for record in read_records(path, ("camera", *columns)):
        name = known.find(record.text("camera")) if cameras else record.label("camera")
        if name is None:
            raise record.refusal(
                f'the room has no camera "{record.text("camera")}"',
                f"delete the row, or name one of: {', '.join(cameras)}",
            )
        rows[name].append([record.number(column) for column in columns])
    return {name: Landmarks(*np.hsplit(np.array(table), [3])) for name, table in rows.items()}


def fit_camera(
    feed: Feed, landmarks: Landmarks | None, fits_focal: bool = False
) -> tuple[Camera, float]:
    """Returns the camera, and its root mean square error in pixels.

    With `fits_focal`, a lens that is only a guess is fitted too.
    """
    who = f'camera "{feed.name}"'
    if feed.lens is None:
        raise InputError(f"{who} has no lens; give it a lens or a fov_deg in the room file")
    if landmarks is None or len(landmarks.points) < MIN_POINTS:
        listed = len(landmarks.points) if landmarks else 0
        raise InputError(
            f"{who} has {listed} points, and needs at least {MIN_POINTS}; "
            "add rows for it, or choose the other cameras with --cameras"
        )
    points = landmarks.points.astype(float)
    if np.linalg.matrix_rank(points - points[0], tol=0.02) < 2:
        raise InputError(f"{who}: its points lie on one line; add some to either side of it")
    for u, v in landmarks.pixels:
        if not (-1 <= u <= feed.lens.size[0] and -1 <= v <= feed.lens.size[1]):
            raise InputError(
                f"{who}: the pixel ({u:g}, {v:g}) is outside its image of {feed.lens.size[0]} × "
                f"{feed.lens.size[1]}; look the points up in an image of that size"
            )
    lenses, ratios = [feed.lens], np.ones(1)
    if fits_focal and feed.fov_deg:
        ratios = FOCAL_RATIOS
        lenses = [Lens.ideal(feed.lens.size, ratio * feed.lens.matrix[0, 0]) for ratio in ratios]
    fits = [_posed(feed.name, lens, points, landmarks.pixels) for lens in lenses]
    camera, error = fits[np.hypot([e for _, e in fits], GUESS_PX * np.log(ratios)).argmin()]
    if error > MAX_ERROR_SHARE * camera.size[0]:
        raise InputError(f"{who}: its points miss by {error:.0f} px; check them and the lens")
    return camera, error


def _posed(name: str, lens: Lens, points: Array, pixels: Array) -> tuple[Camera, float]:
    rays, ideal = lens.undistort(pixels), (np.eye(3), np.zeros(5))
    try:
        _, turn, shift = cv2.solvePnP(points, rays, *ideal, flags=cv2.SOLVEPNP_SQPNP)
    except cv2.error as cause:
        raise InputError(
            f'camera "{name}": its points are too close together; spread them out'
        ) from cause
    turn, shift = cv2.solvePnPRefineLM(points, rays, *ideal, turn, shift)
    placement = Placement(Rotation.from_rotvec(turn.ravel()).as_matrix(), shift.ravel())
    camera = Camera(name, lens, placement)
    return camera, float(np.sqrt(((camera.project(points) - pixels) ** 2).sum(axis=1).mean()))


def update_calibration(path: Path, cameras: list[Camera], unplaced: Collection[Feed] = ()) -> None:
    """Writes cameras into a calibration file.

    An earlier file keeps its other cameras, and is saved beside the new one.
    """
    require_plausible(cameras)
    earlier = read_feeds(path) if path.exists() else {}
    with staged(path.parent) as stage:
        write_calibration(
            stage / path.name,
            (earlier | {f.name: f for f in [*map(Feed.of, cameras), *unplaced]}).values(),
        )
        if earlier:
            copies = (path.with_stem(f"{path.stem}_old{n}") for n in count(1))
            shutil.copy(path, stage / next(copy.name for copy in copies if not copy.exists()))
