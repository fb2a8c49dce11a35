"""What has changed in a fixed camera's image: Stauffer and Grimson's mixture of Gaussians."""

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.imaging.pyramid import Pyramid, Window

MEMORY_S = 60.0
"""The time constant of the background. What stands still for a tenth of it becomes background."""
MAX_LEARNING_RATE = 0.02
"""Per frame, so that a recording of stills does not absorb people at once."""
LIGHTS_SWITCHED = 0.6
"""When this much of an image changes, it was the light, and the background starts anew."""
GLANCE_S = 0.19
"""How often it is enough to see where something has moved, and what people wear."""


class Foreground:
    """Looks at most once in `period_s`, at the largest level that is no wider than `max_width`."""

    def __init__(self, image_width: int, max_width: int, period_s: float) -> None:
        self._period_s, self._waited_s = period_s, 0.0
        self._level = max(0, int(np.ceil(np.log2(image_width / max_width))))
        self._model = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
        self._model.setNMixtures(3)
        self.scale = 0.5**self._level
        self.mask: Array = np.zeros((0, 0), np.uint8)
        """255 where the image that was last looked at is foreground."""
        self.is_fresh = self.has_started_anew = False

    def update(self, pyramid: Pyramid, elapsed_s: float) -> None:
        self._waited_s += elapsed_s
        self.is_fresh, self.has_started_anew = self._waited_s >= self._period_s, False
        if not self.is_fresh:
            return
        image, starts_anew = pyramid.level(self._level), self.mask.size == 0
        rate = 1.0 if starts_anew else min(self._waited_s / MEMORY_S, MAX_LEARNING_RATE)
        self.mask, self._waited_s = self._model.apply(image, learningRate=rate), 0.0
        if cv2.countNonZero(self.mask) > LIGHTS_SWITCHED * self.mask.size:
            starts_anew = True
            self._model.apply(image, learningRate=1.0)
        self.has_started_anew = starts_anew
        if starts_anew:
            self.mask[:] = 0

    def cut(self, window: Window) -> Array:
        """Returns Voit's binary support map for a window."""
        return np.asarray(window.cut(self.mask, self.scale) > 127)
