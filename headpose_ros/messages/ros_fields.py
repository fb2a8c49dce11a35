"""Reads standard ROS messages, whether rclpy or rosbags made them."""

import re
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
from rosbags.image import ImageError, message_to_cvimage
from rosbags.image.image import convert_color, to_cvtype

from headpose_ros.arrays import Array, Image
from headpose_ros.errors import InputError
from headpose_ros.messages.bit_depth import BitDepth
from headpose_ros.observations import SECOND
from headpose_ros.room.feeds import ros_name

COMPRESSED_SUFFIX = "/compressed"
PLANAR_ENCODINGS = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
PLAIN_COLOURS = {"1": "mono", "3": "bgr", "4": "bgra"}
"""By their number, the channels that OpenCV programs publish without naming them."""
NO_CAMERA_KINDS = re.compile(r"16UC1|16SC|32[FS]C|64FC|zstd|.*compressedDepth")
"""Depth as REP 118 encodes it, other measurements, and the transports that are not read."""


def stamp_of(message: Any) -> int:
    return nanoseconds(message.header.stamp)


def nanoseconds(time: Any) -> int:
    return int(time.sec) * SECOND + int(time.nanosec)


def is_camera_image(message: Any) -> bool:
    """Tells whether an `Image` or a `CompressedImage` claims to hold light."""
    return not NO_CAMERA_KINDS.match(_kind_of(message))


def image_of(message: Any, depth: BitDepth | None = None) -> Image:
    """Decodes an `Image` or a `CompressedImage` into 8-bit BGR.

    Pass one `depth` for all images of a camera. Without it, each 16-bit image is judged alone.
    """
    kind = _kind_of(message)
    try:
        if kind in PLANAR_ENCODINGS:
            rows = np.frombuffer(message.data, np.uint8).reshape(message.height * 3 // 2, -1)
            return cv2.cvtColor(rows[:, : message.width], PLANAR_ENCODINGS[kind])
        pixels, encoding = _raw(message) if hasattr(message, "encoding") else _decoded(message)
        pixels = (depth or BitDepth()).to_8_bits(pixels)
        image = convert_color(pixels, re.sub("16$", "8", encoding), "bgr8")
    except (ImageError, ValueError, TypeError, AttributeError, cv2.error) as error:
        raise InputError(
            f'cannot decode an image of the kind "{kind}"; use a topic of colour, mono, Bayer or '
            "YUV images, raw or as JPEG, PNG or TIFF"
        ) from error
    return np.ascontiguousarray(image)


def _kind_of(message: Any) -> str:
    return str(message.encoding if hasattr(message, "encoding") else message.format)


def _named(encoding: str) -> str:
    """Returns the encoding as sensor_msgs names it: 16UC3 is bgr16, and mono12 is mono16."""
    if plain := re.fullmatch(r"(8|16)UC([134])", encoding):
        return PLAIN_COLOURS[plain[2]] + plain[1]
    return re.sub(r"^(mono|bgra?|rgba?|bayer_[rgb]{4})1[024]$", r"\g<1>16", encoding)


def _raw(image: Any) -> tuple[Array, str]:
    """Returns the pixels and their encoding, without the padding that rosbags-image ignores."""
    encoding = _named(image.encoding)
    _, _, number_type, channels = to_cvtype(encoding)
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, -1)
    packed: Any = SimpleNamespace(
        encoding=encoding,
        height=image.height,
        width=image.width,
        is_bigendian=image.is_bigendian,
        data=rows[:, : image.width * channels * np.dtype(number_type).itemsize].ravel(),
    )
    return message_to_cvimage(packed), encoding


def _decoded(image: Any) -> tuple[Array, str]:
    """Returns the pixels and their encoding.

    The format is "<encoding>; <codec> compressed <encoding as stored>", or a part of that.
    """
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
    pixels: Any = cv2.imdecode(np.frombuffer(image.data, np.uint8), flags)
    if pixels is None:
        raise ValueError("it is no picture that OpenCV knows")
    original, _, codec = (part.strip() for part in image.format.partition(";"))
    if pixels.dtype == np.uint8 and original.endswith("16"):
        pixels = pixels.astype(np.uint16) << 8  # JPEG has kept the upper bits, filled or not
    if pixels.ndim == 2:
        return pixels, _named(original) if original.startswith("bayer_") else "mono8"
    stored = codec.partition("compressed")[2].strip() or original
    return pixels, "rgb8" if "compressed" in codec and stored.startswith("rgb") else "bgr8"


def optical_frame(camera: str) -> str:
    return f"{ros_name(camera)}_optical_frame"


def info_topic(image_topic: str) -> str:
    """Returns the `camera_info` topic that is the sibling of an image topic."""
    namespace, slash, _ = image_topic.removesuffix(COMPRESSED_SUFFIX).rpartition("/")
    return f"{namespace}{slash}camera_info"
