"""Opens everything that FFmpeg reads or writes: files, streams and devices."""

from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import VideoReformatter

from headpose_ros.arrays import Image

ANY_TITLE: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
"""Python 3.10 gets an older PyAV, which by default refuses titles that are not UTF-8."""


def address_of(source: Path | str) -> str:
    """FFmpeg takes whatever stands before a colon for a protocol, unless it is told."""
    return f"file:{source}" if isinstance(source, Path) else source


def open_input(source: Path | str, **options: Any) -> InputContainer:
    """A `Path` is a file, and a text is an address or a device."""
    container: InputContainer = av.open(address_of(source), "r", **ANY_TITLE, **options)
    for stream in container.streams.video:
        if stream.codec_context:
            stream.codec_context.thread_count = 1
    return container


def open_output(path: Path) -> OutputContainer:
    return av.open(address_of(path), "w")


def bgr_of(frame: av.VideoFrame, converter: VideoReformatter) -> Image:
    # Nothing is scaled. The default filter takes three times as long where colour is 4:4:4.
    converted = converter.reformat(frame, format="bgr24", interpolation="FAST_BILINEAR", threads=1)
    return converted.to_ndarray()


def as_displayed(image: Image, frame: av.VideoFrame) -> Image:
    """Turns and mirrors a frame's image by its display matrix."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return np.ascontiguousarray(image)
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
    if abs(b) > abs(a):
        image, a, d = image.swapaxes(0, 1), c, b
    return np.ascontiguousarray(image[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])
