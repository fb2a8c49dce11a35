"""Notices a live camera that has stopped telling the truth."""

from typing import Any

from headpose_ros.errors import InputError
from headpose_ros.observations import SECOND
from headpose_ros.room.feeds import Feed


class FrameChecks:
    """Refuses a live camera's images once their stamps or their pixels stand still."""

    def __init__(self, feed: Feed) -> None:
        self._camera, self._frozen_ns = feed.name, feed.frozen_s * SECOND
        self._stamp_ns = self._changed_ns = 0
        self._data: Any = None

    def require_fresh(self, stamp_ns: int, data: Any, has_people: bool) -> None:
        """An empty room can repeat to the bit, where a codec skips what has not changed."""
        last_ns, self._stamp_ns = self._stamp_ns, stamp_ns
        if stamp_ns in (0, last_ns):
            fault = "repeats its stamp" if stamp_ns else "has stamps of zero"
            raise InputError(f'camera "{self._camera}" {fault}; try "stamp: arrival"')
        if data != self._data:
            self._data, self._changed_ns = data, stamp_ns
        elif has_people and 0 < self._frozen_ns < abs(stamp_ns - self._changed_ns):
            raise InputError(f'camera "{self._camera}" is frozen on one image; restart its driver')
