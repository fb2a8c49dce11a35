from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from headpose_ros.errors import InputError
from headpose_ros.messages.bit_depth import BitDepth
from headpose_ros.messages.ros_fields import image_of

BLUE, GREEN, RED = COLOUR = (40, 120, 200)
Y, U, V = 133, 77, 170
"""The same colour in ITU-R BT.601."""
PIXELS = {
    "bgr8": [[BLUE, GREEN, RED]],
    "rgb8": [[RED, GREEN, BLUE]],
    "bgra8": [[BLUE, GREEN, RED, 255]],
    "rgba8": [[RED, GREEN, BLUE, 255]],
    "8UC3": [[BLUE, GREEN, RED]],
    "bgr16": [[BLUE, GREEN, RED]],
    "rgb16": [[RED, GREEN, BLUE]],
    "mono8": [[GREEN]],
    "8UC1": [[GREEN]],
    "mono16": [[GREEN]],
    "bayer_rggb8": [[RED, GREEN], [GREEN, BLUE]],
    "bayer_bggr8": [[BLUE, GREEN], [GREEN, RED]],
    "bayer_gbrg8": [[GREEN, BLUE], [RED, GREEN]],
    "bayer_grbg8": [[GREEN, RED], [BLUE, GREEN]],
    "bayer_rggb16": [[RED, GREEN], [GREEN, BLUE]],
    "yuv422": [[U, Y, V, Y]],
    "uyvy": [[U, Y, V, Y]],
    "yuv422_yuy2": [[Y, U, Y, V]],
    "yuyv": [[Y, U, Y, V]],
}


@pytest.mark.parametrize("padding", [0, 8])
@pytest.mark.parametrize("encoding", PIXELS)
def test_every_encoding_gives_the_same_colour(encoding, padding):
    cell = np.array(PIXELS[encoding], np.uint8)
    cell_width = 2 if encoding.startswith(("bayer", "yu", "uy")) else 1
    rows = np.tile(cell, (8 // len(cell), 12 // cell_width))
    rows = (rows.astype("<u2") * 257).view(np.uint8) if encoding.endswith("16") else rows
    rows = np.pad(rows, ((0, 0), (0, padding)))
    fields = {"encoding": encoding, "height": 8, "width": 12, "is_bigendian": 0}
    image = image_of(SimpleNamespace(**fields, step=rows.shape[1], data=rows.ravel()))
    expected = [GREEN] * 3 if cell.size == 1 else COLOUR
    assert image.shape == (8, 12, 3)
    assert image[4, 6].tolist() == pytest.approx(expected, abs=8)


@pytest.mark.parametrize(
    "form", ["jpeg", "bgr8; jpeg compressed bgr8", "rgb8; jpeg compressed bgr8", "png"]
)
def test_compressed_images(form):
    _, data = cv2.imencode(".png" if form == "png" else ".jpg", np.full((8, 8, 3), COLOUR, "u1"))
    image = image_of(SimpleNamespace(format=form, data=data.ravel()))
    assert image[4, 4].tolist() == pytest.approx(COLOUR, abs=3)


def filled(encoding, bits=8):
    """The colour as an encoding stores it, in so many of its bits."""
    cell = np.array(PIXELS[encoding.replace("16", "8")])
    rows = np.tile(cell, (16 // len(cell), 8 if encoding.startswith("bayer") else 16))
    return (rows << (bits - 8)).astype("u1" if bits == 8 else "u2").reshape(16, 16, -1)


def raw(pixels, encoding, order="<"):
    data = np.frombuffer(pixels.astype(f"{order}u2").tobytes(), np.uint8)
    fields = {"height": 16, "width": 16, "is_bigendian": order == ">"}
    return SimpleNamespace(encoding=encoding, data=data, **fields)


@pytest.mark.parametrize(
    ("form", "stored", "bits"),
    [
        ("mono8; jpeg compressed mono8", "mono8", 8),
        ("mono8; jpeg compressed ", "mono8", 8),
        ("jpeg", "mono8", 8),
        ("mjpeg", "bgr8", 8),
        ("mono16; jpeg compressed mono8", "mono8", 8),
        ("yuv422; jpeg compressed mono8", "mono8", 8),
        ("yuv422_yuy2; jpeg compressed bgr8", "bgr8", 8),
        ("rgba8; jpeg compressed bgr8", "bgr8", 8),
        ("rgb8; jpeg compressed rgb8", "rgb8", 8),
        ("rgb16; jpeg compressed bgr8", "bgr8", 8),
        ("bayer_rggb8; jpeg compressed ", "bayer_rggb8", 8),
        ("bayer_rggb8; jpeg compressed mono8", "mono8", 8),
        ("bayer_gbrg8; png compressed ", "bayer_gbrg8", 8),
        ("bayer_grbg16; png compressed ", "bayer_grbg16", 12),
        ("mono8; png compressed ", "mono8", 8),
        ("mono16; png compressed ", "mono16", 10),
        ("rgb16; png compressed bgr16", "bgr16", 16),
        ("png", "bgra8", 8),
        ("bgr8; tiff compressed ", "bgr8", 8),
        ("rgb8; tiff compressed ", "rgb8", 8),
        ("rgba8; tiff compressed ", "rgba8", 8),
        ("rgb16; tiff compressed ", "rgb16", 14),
        ("mono16; tiff compressed ", "mono16", 16),
    ],
)
def test_every_format_of_the_compressed_transport(form, stored, bits):
    suffix = next((f".{codec}" for codec in ("png", "tiff") if codec in form), ".jpg")
    data = cv2.imencode(suffix, filled(stored, bits))[1].ravel()
    image = image_of(SimpleNamespace(format=form, data=data))
    assert (image.shape, image.dtype) == ((16, 16, 3), np.uint8)
    assert image[8, 8].tolist() == pytest.approx([GREEN] * 3 if "mono" in stored else COLOUR, abs=4)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("encoding", ["mono16", "rgb16", "bayer_bggr16"])
def test_sensors_fill_any_part_of_16_bits(encoding, bits, order):
    image = image_of(raw(filled(encoding, bits), encoding, order))
    assert tuple(image[8, 8]) == ((GREEN,) * 3 if encoding == "mono16" else COLOUR)


def test_a_dark_image_between_bright_ones_stays_dark():
    depth, levels = BitDepth(), [4000, 160, 4000]
    images = [image_of(raw(np.full((16, 16), level), "mono16"), depth) for level in levels]
    assert [image[0, 0, 0] for image in images] == [250, 10, 250]


def test_measurements_are_refused_by_name():
    distances = SimpleNamespace(
        encoding="32FC1", height=2, width=2, is_bigendian=0, data=np.zeros(16, np.uint8)
    )
    with pytest.raises(InputError, match='"32FC1"; use a topic of colour'):
        image_of(distances)


@pytest.mark.parametrize(("encoding", "chroma"), [("nv12", [U, V]), ("nv21", [V, U])])
def test_planar_yuv(encoding, chroma):
    data = np.array([Y] * 64 + chroma * 16, np.uint8)
    image = image_of(SimpleNamespace(encoding=encoding, height=8, width=8, data=data))
    assert image[4, 4].tolist() == pytest.approx(COLOUR, abs=8)


@pytest.mark.parametrize("encoding", [e for e in PIXELS if "8U" not in e and "uy" not in e])
def test_random_pixels_come_out_as_from_cv_bridge(encoding):
    bridge = pytest.importorskip("cv_bridge", reason="the ROS wheels have no cv_bridge").CvBridge()
    number_type, channels = bridge.encoding_to_dtype_with_channels(encoding)
    step = 12 * channels * np.dtype(number_type).itemsize
    data = np.random.default_rng(0).integers(256, size=8 * step, dtype=np.uint8)
    fields = {"encoding": encoding, "height": 8, "width": 12, "is_bigendian": 0}
    message = SimpleNamespace(**fields, step=step, data=data)
    theirs = bridge.imgmsg_to_cv2(message, "bgr8")
    assert np.abs(image_of(message).astype(int) - theirs).max() <= 1  # 16 bits may round otherwise
