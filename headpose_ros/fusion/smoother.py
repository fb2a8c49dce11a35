"""Smoothing that also looks ahead: the HMM's backward pass, over a window that slides."""

from dataclasses import replace

from headpose_ros.fusion.directions import Direction
from headpose_ros.fusion.hmm import Hmm
from headpose_ros.fusion.scene import Scene
from headpose_ros.geometry import circular
from headpose_ros.observations import SECOND

LOOK_AHEAD_NS = 2 * SECOND


class Smoother:
    """Smooths directions with the scenes that follow, and so delays them."""

    def __init__(self, hmm: Hmm) -> None:
        self._hmm = hmm
        self._held: list[Scene] = []

    def add(self, scene: Scene) -> list[Scene]:
        """Returns the scenes that are now smoothed.

        A full window lets its older half go, so each scene sees 1 to 2 s ahead.
        """
        released = []
        if self._held and scene.stamp_ns - self._held[0].stamp_ns > LOOK_AHEAD_NS:
            count = sum(scene.stamp_ns - held.stamp_ns > LOOK_AHEAD_NS / 2 for held in self._held)
            released, self._held = self._smoothed()[:count], self._held[count:]
        self._held.append(scene)
        return released

    def flush(self) -> list[Scene]:
        released, self._held = self._smoothed(), []
        return released

    def _smoothed(self) -> list[Scene]:
        ahead: dict[int, Direction] = {}  # per person, what the later observations alone say
        scenes = []
        for scene in reversed(self._held):
            smoothed = {}
            for person, now in scene.directions.items():
                later = ahead.get(person) or Direction(now.stamp_ns, circular.uniform())
                future = self._hmm.predict(later.belief, (later.stamp_ns - now.stamp_ns) / SECOND)
                smoothed[person] = replace(now, belief=circular.normalise(now.belief * future))
                ahead[person] = replace(now, belief=self._hmm.step(future, 0, now.observation))
            scenes.append(replace(scene, directions=smoothed))
        return scenes[::-1]
