"""Names what is wrong with a room, from a recording or a sample of it."""

from collections import defaultdict, deque
from collections.abc import Iterator

from headpose_ros.arrays import Image
from headpose_ros.calibration.verdict import Health
from headpose_ros.errors import InputError
from headpose_ros.files.progress import progress
from headpose_ros.observations import SECOND, Frame
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recording import Recording
from headpose_ros.room.plausibility import placement_fault

MAX_FPS = 120


def examine(recording: Recording, seconds: float) -> tuple[Health, dict[str, Image]]:
    """Returns the room's health, with warnings counted as faults, and each camera's first image."""
    faults, feeds = recording.faults(), recording.room.feeds.values()
    usable = [feed for feed in feeds if feed.is_calibrated and feed.name not in recording.absent]
    if recording.room.shared_frame():  # which is among the faults
        usable = []
    if fault := placement_fault(feed.camera for feed in usable):
        faults, usable = [*faults, fault], []
    pipeline, watched = Pipeline(recording.room.with_feeds(usable)), {feed.name for feed in usable}
    images: dict[str, Image] = {}
    stamps: dict[str, list[int]] = defaultdict(list)

    def frames() -> Iterator[Frame]:
        for index, frame in enumerate(progress(recording.frames(), "Looking")):
            images.setdefault(frame.camera, frame.image)
            stamps[frame.camera].append(frame.stamp_ns)
            elapsed_ns = frame.stamp_ns - stamps[frame.camera][0]
            # The count ends a recording whose stamps stand still.
            if elapsed_ns >= seconds * SECOND or index > MAX_FPS * seconds * len(stamps):
                return
            if frame.camera in watched:
                yield frame

    try:
        deque(pipeline.run(frames(), fork=True), maxlen=0)
    except InputError as error:
        faults.append(str(error))
    faults += [remark for remark in recording.remarks() if remark not in recording.notes]
    faults += [
        f'camera "{camera}": its stamps stand still; set "stamp: arrival"'
        for camera, of_camera in stamps.items()
        if len(of_camera) > 1 and len(set(of_camera)) == 1
    ]
    health = pipeline.health()
    faults += health.faults + health.warnings
    return Health(health.cameras, faults, notes=[*recording.notes, *health.notes]), images
