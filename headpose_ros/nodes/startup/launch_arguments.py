"""The arguments of the launch files: what `--show-args` says of them, and how they are read."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import get_args

from pydantic.fields import FieldInfo

from headpose_ros.errors import InputError
from headpose_ros.room.feeds import ASSUMED_FOV_DEG
from headpose_ros.settings import Settings
from headpose_ros.viewer.address import VIEW_HOST, VIEW_PORT


@dataclass(frozen=True)
class Argument:
    """Describes a launch argument, which is required if its default is None."""

    default: str | None
    description: str


def _switch(default: bool, description: str) -> Argument:
    return Argument(str(default).lower(), f"{description} Choices: true, false.")


def _setting(field: FieldInfo) -> Argument:
    """Makes the argument of a setting. Its default is empty, so that the room file's holds."""
    sentences = [field.description or ""]
    for kind in get_args(field.annotation) or [field.annotation]:
        if kind is bool:
            sentences.append("Choices: true, false.")
        elif isinstance(kind, type) and issubclass(kind, Enum):
            sentences.append(f"Choices: {', '.join(choice.value for choice in kind)}.")
    usual = "none" if field.default in (None, "") else str(field.default).lower()
    return Argument("", " ".join([*sentences, f"Default: the room file's, or else {usual}."]))


COMMON = {
    "cameras": Argument("", "Only these cameras, separated by commas. Default: all."),
    "namespace": Argument("", "A ROS namespace, which keeps this room apart from others."),
    "view": _switch(False, "Show the room in a browser."),
    "view_host": Argument(VIEW_HOST, "Where that listens. On any other address it needs a token."),
    "view_port": Argument(str(VIEW_PORT), "Its port, or the next one that is free."),
    "ros4hri": _switch(False, "Also publish the topics and frames of REP-155."),
    "humans": Argument("humans", "Where those go. /humans is global, also in a namespace."),
    "rviz": _switch(False, "Open RViz."),
    **{name: _setting(field) for name, field in Settings.model_fields.items()},
}
ROOM_ARGUMENTS = {
    "room": Argument("", "The room file."),
    "topic": Argument("", "In place of a room file: the images of one uncalibrated camera."),
    "source": Argument("", "Or one such camera without a driver: a device, a stream or a video."),
    "fov_deg": Argument("", f"The view across that camera. Default: {ASSUMED_FOV_DEG:g}."),
    "camera_nodes": _switch(True, "Start the two nodes of each camera."),
    "fusion": _switch(True, "Start fusion, attention and the visualizer."),
    "record": Argument("", "A new folder for the poses, the calibration and the settings."),
    "record_images": _switch(False, "Also keep the images, as JPEG."),
    "record_topics": Argument("", "Also keep these topics, separated by commas."),
    "use_sim_time": _switch(False, "Take the time from /clock."),
    **COMMON,
}
REPLAY_ARGUMENTS = {
    "recording": Argument(None, "A bag, or a folder with calibration.toml and the footage."),
    "room": Argument("", "A room file, in place of the recording's own calibration."),
    "fps": Argument("", "The frame rate of folders of pictures."),
    "rate": Argument("1.0", "Times the recorded speed."),
    "lockstep": _switch(False, "Go exactly as fast as the nodes do, so that no frame is lost."),
    "loop": _switch(False, "Start again at the end."),
    "out": Argument("", "A folder for the results."),
    "network": _switch(False, "Offer images and results to other machines too."),
    **COMMON,
}


class LaunchValues(dict[str, str]):
    """Holds the text of every launch argument, by its name."""

    def flag(self, name: str) -> bool:
        if self[name].lower() not in ("true", "false", "1", "0"):
            raise InputError(f'{name} is "{self[name]}"; give {name}:=true or {name}:=false')
        return self[name].lower() in ("true", "1")

    def positive_number(self, name: str) -> float | None:
        try:
            if self[name] and not float(self[name]) > 0:
                raise ValueError
        except ValueError:
            raise InputError(f'{name} is "{self[name]}"; give a number above 0') from None
        return float(self[name]) if self[name] else None

    def path(self, name: str) -> Path | None:
        """Expands the ~ in `room:=~/room.yaml`, which no shell does."""
        return Path(self[name]).expanduser() if self[name] else None

    def settings(self) -> Mapping[str, str | None]:
        return {name: self[name] or None for name in Settings.model_fields}
