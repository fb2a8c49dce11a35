"""The head positions that the user's own tracker published while a bag was recorded."""

from headpose_ros.errors import InputError
from headpose_ros.messages.own_messages import positions_of
from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.observations import SECOND, HeadTracker
from headpose_ros.recordings.bag import Bag, is_bag
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.given_heads import positions_at

POSITIONS_TYPE = "headpose_ros/msg/HeadPositions"


def recorded_heads(recording: Recording) -> HeadTracker | None:
    """Returns a tracker that gives what the live nodes had on the room's `head_positions`.

    Its times count from `recording.origin_ns()`. None if the recording lacks that topic.
    """
    room = recording.room
    if not room.head_positions or not is_bag(recording.path):
        return None
    bag = Bag(recording.path)
    name = room.head_positions.lstrip("/")
    topics = [t for t in bag.topics_of(POSITIONS_TYPE) if f"/{t}".endswith(f"/{name}")]
    if not topics:
        return None
    topic = min(topics, key=len)  # a longer one is in a namespace
    by_stamp = {}
    for message in (message.content for message in bag.messages([topic])):
        if message.header.frame_id not in ("", room.frame):
            raise InputError(
                f'{bag.path}, {topic}: the heads are in "{message.header.frame_id}", not in '
                f'"{room.frame}"; correct frame in the room file, or remove head_positions'
            )
        try:
            by_stamp[stamp_of(message)] = positions_of(message)
        except InputError:  # the nodes skipped it too
            continue
    reports, origin_ns = sorted(by_stamp.items()), recording.origin_ns()
    return lambda time_s: positions_at(reports, origin_ns + round(time_s * SECOND))
