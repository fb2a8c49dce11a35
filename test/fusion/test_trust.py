from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import FRAME_NS, corner_cameras, perfect_views

from headpose_ros.fusion.fuser import Fuser
from headpose_ros.settings import Settings

CAMERAS = corner_cameras()


def play(fuser, seconds, bump=(0, 0, 0)):
    turn, results = Rotation.from_rotvec(bump, degrees=True), []
    for frame in range(15 * seconds.start, 15 * seconds.stop):
        heads = [([np.sin(frame / 30), 1, 1.6], 0), ([-1, np.cos(frame / 40) - 1, 1.2], 2)]
        for camera in CAMERAS:
            views = perfect_views(camera, frame * FRAME_NS, heads)
            if camera.name == "c":
                turned = [replace(v.sighting, ray=turn.apply(v.sighting.ray)) for v in views.heads]
                seen = (replace(v, sighting=s) for v, s in zip(views.heads, turned, strict=True))
                views = replace(views, heads=tuple(seen))
            results += fuser.add(views)
    return results[-1].heads


@pytest.mark.parametrize("bump", [(0, 0, 10), (8, -6, 0)])
def test_a_bumped_camera_is_named_left_out_and_taken_back(bump):
    fuser = Fuser(Settings())
    play(fuser, range(25))
    assert fuser.remarks() == []
    heads = play(fuser, range(25, 40), bump)  # too briefly to be placed again
    assert [remark[:10] for remark in fuser.remarks()] == ['camera "c"']
    assert [(head.person, set(head.cameras)) for head in heads] == [(n, set("abd")) for n in (0, 1)]
    assert all("c" in head.cameras for head in play(fuser, range(40, 60)))
