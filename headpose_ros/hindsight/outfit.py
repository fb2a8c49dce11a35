"""All that the cameras have seen of someone's hair and clothes."""

from functools import cached_property

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.appearance import likeness_by_cameras


class Outfit:
    """Sums up appearances by camera. It is compared only once it is whole."""

    def __init__(self, *parts: "Outfit") -> None:
        self._totals: dict[str, Array] = {}
        """The sums, and the seconds for which each part was in view."""
        for part in parts:
            for camera, totals in part._totals.items():
                self._totals[camera] = self._totals.get(camera, 0) + totals

    def add(self, camera: str, appearance: Array, seconds: float) -> None:
        is_seen = np.isfinite(appearance)
        totals = seconds * np.array([np.where(is_seen, appearance, 0), is_seen])
        self._totals[camera] = self._totals.get(camera, 0) + totals

    @cached_property
    def means(self) -> dict[str, Array]:
        with np.errstate(invalid="ignore"):
            return {camera: sums / seconds for camera, (sums, seconds) in self._totals.items()}

    @cached_property
    def seconds(self) -> float:
        return max((float(seconds.max()) for _, seconds in self._totals.values()), default=0.0)

    def likeness(self, other: "Outfit") -> float:
        return likeness_by_cameras(self.means, other.means)
