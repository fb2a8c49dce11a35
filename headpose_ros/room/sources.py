"""Names of cameras that the package reads itself: devices, streams and files."""

from pathlib import Path

from headpose_ros.errors import InputError
from headpose_ros.room.feeds import ros_name

SCHEMES = ("rtsp", "rtsps", "http", "https")


def source_of(text: str, folder: Path) -> str:
    """Returns a URL with a plain scheme, or else an absolute path. A number is /dev/video<N>."""
    scheme, separator, rest = (text := text.strip()).partition("://")
    if not separator and "@" in text and not (folder / text).exists():
        raise InputError("a source looks like an address without its start; begin it with rtsp://")
    if not separator:
        path = f"/dev/video{text}" if text.isdecimal() else text
        return str((folder / Path(path).expanduser()).absolute())
    if scheme.lower() not in SCHEMES:
        raise InputError(
            f'the source "{text}" is of an unknown kind; give a device such as /dev/video0, '
            f"a video, or an address with {', '.join(SCHEMES)}"
        )
    return f"{scheme.lower()}://{rest}"


def is_stream(source: str) -> bool:
    return "://" in source


def is_file(source: str) -> bool:
    return not is_stream(source) and not source.startswith("/dev/")


def require_source(source: str) -> None:
    """A device or a stream may come later, but a file will not."""
    if is_file(source) and not Path(source).is_file():
        raise InputError(f"{source}: no such file; give a video, a device or a stream's address")


def source_variable(camera: str) -> str:
    """Names the variable that hands a source to its node. Anyone can read a parameter."""
    return f"HEADPOSE_SOURCE_{ros_name(camera)}"
