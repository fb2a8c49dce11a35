"""Where people in a room are looking, from a few fixed, low-resolution cameras."""

import os
from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING

# The compiled messages live in the installed package, which a source checkout would hide.
__path__ = extend_path(__path__, __name__)
__version__ = "0.1.0"
# ONNX Runtime reads this when it loads. Without it, it stores a device id and reports its use.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

_MODULES = {
    "attention.tracker": ["AttentionTracker"],
    "conversation.gestures": ["GestureTracker"],
    "conversation.groups": ["GroupTracker"],
    "errors": ["InputError"],
    "hindsight.thinking": ["Hindsight"],
    "recordings.recording": ["Recording", "open_recording"],
    "room.room_file": ["read_room"],
    "observations": [
        "Attention",
        "Episode",
        "Frame",
        "Groups",
        "HeadAttention",
        "HeadPose",
        "HeadPoses",
    ],
    "pipeline": ["Pipeline"],
    "room.room": ["Room"],
}
__all__ = [
    "Attention",
    "AttentionTracker",
    "Episode",
    "Frame",
    "GestureTracker",
    "GroupTracker",
    "Groups",
    "HeadAttention",
    "HeadPose",
    "HeadPoses",
    "Hindsight",
    "InputError",
    "Pipeline",
    "Recording",
    "Room",
    "open_recording",
    "read_room",
]

if TYPE_CHECKING:
    from headpose_ros.attention.tracker import AttentionTracker
    from headpose_ros.conversation.gestures import GestureTracker
    from headpose_ros.conversation.groups import GroupTracker
    from headpose_ros.errors import InputError
    from headpose_ros.hindsight.thinking import Hindsight
    from headpose_ros.observations import (
        Attention,
        Episode,
        Frame,
        Groups,
        HeadAttention,
        HeadPose,
        HeadPoses,
    )
    from headpose_ros.pipeline import Pipeline
    from headpose_ros.recordings.recording import Recording, open_recording
    from headpose_ros.room.room import Room
    from headpose_ros.room.room_file import read_room
else:

    def __getattr__(name: str) -> object:
        """Imports a name on first use, so that a subscriber to the messages loads none of this."""
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
