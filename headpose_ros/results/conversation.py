"""`groups.csv` and `gestures.csv`, and the stages that fill them."""

from collections.abc import Iterable
from pathlib import Path

from headpose_ros.conversation.gestures import GestureTracker
from headpose_ros.conversation.groups import GroupTracker
from headpose_ros.files.records import read_records, write_table
from headpose_ros.observations import Episode, EpisodeKind, HeadPoses
from headpose_ros.results.episodes import cells_of, episode_of, episodes_of

GROUPS_FILE, GESTURES_FILE = "groups.csv", "gestures.csv"
GROUP_COLUMNS = ("start_s", "end_s", "people", "confidence")
GESTURE_COLUMNS = ("start_s", "end_s", "person", "kind", "confidence")
GESTURES: tuple[EpisodeKind, ...] = ("nod", "shake")


class Conversation:
    """Finds the groups and gestures in a run's poses as they pass."""

    def __init__(self) -> None:
        self._groups, self._gestures = GroupTracker(), GestureTracker()
        self._events: list[Episode] = []
        self._last_ns = 0

    def add(self, poses: HeadPoses) -> None:
        self._events += [*self._groups.add(poses).events, *self._gestures.add(poses)]
        self._last_ns = poses.stamp_ns

    def finish(self, first_ns: int = 0) -> tuple[list[Episode], list[Episode]]:
        """Returns the groups and the gestures, with times that count from `first_ns`."""
        self._events += self._groups.flush() + self._gestures.flush()
        found = episodes_of(self._events, first_ns, self._last_ns)
        return [e for e in found if e.kind == "group"], [e for e in found if e.kind in GESTURES]


def write_conversation(
    folder: Path, groups: Iterable[Episode], gestures: Iterable[Episode]
) -> None:
    for name, columns, episodes in [
        (GROUPS_FILE, GROUP_COLUMNS, groups),
        (GESTURES_FILE, GESTURE_COLUMNS, gestures),
    ]:
        cells = (own | {"person": own["people"]} for own in map(cells_of, episodes))
        write_table(folder / name, columns, ([own[column] for column in columns] for own in cells))


def read_groups(folder: Path) -> list[Episode]:
    """Returns none for a result from before there were any."""
    if not (folder / GROUPS_FILE).exists():
        return []
    return [episode_of(r, ["group"]) for r in read_records(folder / GROUPS_FILE, GROUP_COLUMNS[:3])]


def read_gestures(folder: Path) -> list[Episode]:
    if not (folder / GESTURES_FILE).exists():
        return []
    records = read_records(folder / GESTURES_FILE, GESTURE_COLUMNS[:4])
    return [episode_of(record, GESTURES, "person") for record in records]
