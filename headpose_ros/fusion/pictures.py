"""Tells a lifelike picture from a person: it faces every camera at once, and it never breathes."""

from collections.abc import Collection, Sequence

import numpy as np

from headpose_ros.fusion.rules import Opinions, Witness
from headpose_ros.geometry import circular
from headpose_ros.observations import HeadView
from headpose_ros.views.rays import Ray

BREATHLESS_S = 120.0
"""A head whose picture has not changed for this long is probably no person's."""
MISREAD_SHARE = 0.1
"""Of views. It bounds what one instant can say."""


def flatness(views: Sequence[HeadView]) -> float | None:
    """Returns the log odds that views share one pan, as of a picture, and not one yaw.

    A single view cannot tell.
    """
    views = [view for view in views if view.estimates]
    if len(views) < 2:
        return None
    rays = np.array([view.sighting.ray for view in views])
    if (rays @ rays.T).min() < -0.5:  # only a head shows from both sides
        return float(np.log(MISREAD_SHARE))
    opinions = Opinions([[Witness(view) for view in views]])
    over_pan = np.array([estimate.likelihood for estimate in opinions.estimates])
    as_picture, as_head = (
        ((1 - MISREAD_SHARE) * circular.CLASSES * likelihoods + MISREAD_SHARE).prod(axis=0).mean()
        for likelihoods in (over_pan, opinions.likelihoods)
    )
    return float(np.log(as_picture / as_head))


def breathless_in(rays: Collection[Ray]) -> str:
    """Returns a camera that sees a head, if it has long been still in all that do."""
    is_still = rays and all(ray.view.sighting.still_s > BREATHLESS_S for ray in rays)
    return next(iter(rays)).camera if is_still else ""


class StillHeads:
    """Names those who are reported although they never move. One camera cannot be sure."""

    def __init__(self) -> None:
        self._cameras: dict[int, str] = {}

    def note(self, person: int, camera: str) -> None:
        if camera:
            self._cameras.setdefault(person, camera)

    def remarks(self) -> list[str]:
        return [
            f"person {person} has not moved at all for {BREATHLESS_S:g} s, and is probably a "
            f'picture or a mannequin; if so, put it under `ignore:` of camera "{camera}"'
            for person, camera in self._cameras.items()
        ]
