"""Finds the footage that a stored result was made from, and times it as the result does."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from headpose_ros.errors import InputError
from headpose_ros.files.names import spelled_as
from headpose_ros.recordings.bag import is_bag
from headpose_ros.recordings.recording import Recording, open_unchecked
from headpose_ros.results.same_footage import require_same
from headpose_ros.results.stored import Results
from headpose_ros.room.feeds import ros_name, usual_topic


def cameras_of(results: Results, names: Collection[str]) -> dict[str, str]:
    """Returns the result's camera for each name in its footage that has one."""
    own = [camera.name for camera in results.cameras]
    if len(names) == len(own) == 1:
        return dict.fromkeys(names, own[0])
    by_ros_name = {ros_name(camera): camera for camera in own}
    return {n: camera for n in names if (camera := by_ros_name.get(ros_name(spelled_as(n, own))))}


def footage_of(results: Results, path: Path | None = None) -> tuple[Recording, int]:
    """Returns it with the result's cameras, and the stamp from which the result's times count."""
    if not (path := path or results.recording) or not path.exists():
        where = f", {path}," if path else ""
        raise InputError(
            f"{results.path}: its footage{where} is not at hand; name it with --recording"
        )
    recording = open_unchecked(path, fps=results.fps)
    found = {c: name for name, c in cameras_of(results, recording.room.feeds).items()}
    if results.crops and len(recording.room.feeds) == 1:
        found = dict.fromkeys(results.crops, *recording.room.feeds)
    feeds = [
        replace(
            recording.room.feeds[found[camera.name]],
            name=camera.name,
            topic=usual_topic(camera.name)
            if results.crops
            else recording.room.feeds[found[camera.name]].topic,
            lens=camera.lens,
            placement=camera.placement,
            time_offset_s=results.time_offsets_s.get(camera.name, 0),
            clock_rate=results.clock_rates.get(camera.name, 1),
            crop=results.crops.get(camera.name),
        )
        for camera in results.cameras
        if camera.name in found and found[camera.name] not in recording.absent
    ]
    if not feeds:
        names = ", ".join(camera.name for camera in results.cameras) or "none"
        raise InputError(f"{path}: has no images of the run's cameras, which are: {names}")
    recording = recording.with_room(recording.room.with_feeds(feeds)).between(*results.span_s)
    first_ns = results.first_stamp_ns if is_bag(path) else recording.origin_ns()
    if not results.recording or path.resolve() != results.recording.resolve():
        require_same(results, recording, first_ns)
    return recording, first_ns
