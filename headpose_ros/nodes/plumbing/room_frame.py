"""Tells the messages of a node's own room from those of another room on the same topics."""

from typing import Any

from headpose_ros.errors import InputError


class RoomFrame:
    """Refuses messages outside the room's frame. An empty name takes the first message's."""

    def __init__(self, name: str) -> None:
        self.name = name

    def require(self, message: Any) -> None:
        frame = message.header.frame_id
        self.name = self.name or frame
        if frame.lstrip("/") != self.name.lstrip("/"):
            origin = "messages"
            if hasattr(message, "viewpoint"):
                origin = f'camera "{message.viewpoint.camera}"'
            raise InputError(
                f'skipping {origin} in the frame "{frame}", since this room\'s is "{self.name}"; '
                "give each room its own namespace, and all parts of one room the same room file"
            )
