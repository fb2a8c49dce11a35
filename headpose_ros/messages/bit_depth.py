"""Brings images of 16-bit numbers down to 8 bits."""

from dataclasses import dataclass

import numpy as np

from headpose_ros.arrays import Array, Image

SURVEYED_IMAGES = 60
"""A recording's depth is learned from this many of each camera's images, before any is used."""


@dataclass
class BitDepth:
    """Learns how many bits one camera fills, which neither ROS nor a file says.

    Sensors put 10, 12 or 14 bits into 16. The depth only ever grows, so a dark image is not
    brightened between bright ones.
    """

    bits: int = 0
    """0 until an image of 16-bit numbers has come."""

    @property
    def may_grow(self) -> bool:
        return 0 < self.bits < 16

    def to_8_bits(self, image: Array) -> Image:
        if image.dtype == np.uint16:
            needed = int(image.max()).bit_length()
            self.bits = max(self.bits, 8, needed + needed % 2)
            return (image >> (self.bits - 8)).astype(np.uint8)
        if image.dtype != np.uint8:
            raise ValueError(f"its pixels are {image.dtype}, not 8 or 16 bits without a sign")
        return image
