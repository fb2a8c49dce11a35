"""Calibrates from a recording, of which it reads no more than it needs."""

from headpose_ros.calibration.survey.measures import Yardstick
from headpose_ros.calibration.survey.solving import Calibration, calibrate
from headpose_ros.files.progress import progress
from headpose_ros.observations import SECOND
from headpose_ros.recordings.recording import Recording
from headpose_ros.room_setup.from_people.watching import Watcher

MAX_LAG_S = 35.0
TRIES_S = (90, 180, 300)
"""After each of these, it stops if all cameras are placed. After the last, it stops anyway."""


def calibrate_recording(recording: Recording, known: Yardstick | None = None) -> Calibration:
    room = recording.room
    watchers = {name: Watcher(feed, room.settings) for name, feed in room.feeds.items()}
    tries_s, first_ns = list(TRIES_S), dict[str, int]()
    for frame in progress(recording.frames(), "Watching the people", recording.length):
        watchers[frame.camera].add(frame)
        if frame.stamp_ns - first_ns.setdefault(frame.camera, frame.stamp_ns) > tries_s[0] * SECOND:
            del tries_s[0]
            found = calibrate({c: w.watched() for c, w in watchers.items()}, MAX_LAG_S, known)
            if not found.missing or not tries_s:
                return found
    return calibrate({c: w.watched() for c, w in watchers.items()}, MAX_LAG_S, known)
