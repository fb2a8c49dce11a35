import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from headpose_ros.geometry import angles
from headpose_ros.geometry.orientation import crown_of, roll_of, rotation_of


def test_a_positive_roll_leans_the_head_to_its_right():
    assert crown_of(yaw=0, tilt=0, roll=np.pi / 2) == pytest.approx([0, -1, 0])


@given(st.floats(-3, 3), st.floats(-1.5, 1.5), st.floats(-3, 3))
def test_face_and_crown_are_the_axes_of_the_pose_and_give_its_roll_back(yaw, tilt, roll):
    face, _, crown = Rotation.from_euler("ZYX", [yaw, -tilt, roll]).as_matrix().T
    assert rotation_of(yaw, tilt, roll).apply(np.eye(3)[::2]) == pytest.approx(
        np.array([face, crown])
    )
    assert angles.direction(yaw, tilt) == pytest.approx(face)
    assert crown_of(yaw, tilt, roll) == pytest.approx(crown)
    assert roll_of(face, crown) == pytest.approx(roll, abs=1e-6)
