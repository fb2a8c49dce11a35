"""The bones that move, and postures for them. At rest a body faces +x in a T-pose, z up."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array

SIDES = {"Left": 1, "Right": -1}
PARENTS: dict[str, str | None] = {"Hips": None, "Spine1": "Hips", "Neck": "Spine1", "Head": "Neck"}
for _side in SIDES:
    PARENTS |= {f"{_side}Arm": "Spine1", f"{_side}ForeArm": f"{_side}Arm"}
    PARENTS |= {f"{_side}UpLeg": "Hips", f"{_side}Leg": f"{_side}UpLeg"}
BONES = list(PARENTS)
HEAD = BONES.index("Head")
SEATED_HIPS_M = 0.58
NECK_SHARE = 0.4
"""The share of a head's turn that the neck makes."""


@dataclass(frozen=True)
class Arm:
    """An arm's angles. `drop` lowers it from the T-pose, `swing` and `elbow` bring it forward."""

    drop: float = 1.35
    swing: float = 0.0
    elbow: float = 0.2


@dataclass(frozen=True)
class Posture:
    """How a body stands. Angles are radians, and those of the head are in the room frame."""

    place: Array = field(default_factory=lambda: np.zeros(2))
    body_yaw: float = 0.0
    head_yaw: float = 0.0
    head_tilt: float = 0.0
    head_roll: float = 0.0
    lean: float = 0.0
    """Of the chest, forwards."""
    side_lean: float = 0.0
    """Of the chest, to the right."""
    body_pitch: float = 0.0
    body_roll: float = 0.0
    """The whole body lies on its belly at a pitch of π/2, and on its right at a roll of π/2."""
    stride: float = 0.0
    seated: float = 0.0
    """From 0, standing, to 1."""
    arms: tuple[Arm, Arm] = (Arm(), Arm())


def with_head_on_chest(posture: Posture, turn: float, tilt: float, roll: float) -> Posture:
    """Returns the posture with its head at these angles to the chest."""
    turns = _joint_turns(posture)
    chest = Rotation.from_matrix(turns["Hips"] @ turns["Spine1"])
    yaw, pitch, roll = (chest * Rotation.from_euler("ZYX", [turn, -tilt, roll])).as_euler("ZYX")
    return replace(posture, head_yaw=yaw, head_tilt=-pitch, head_roll=roll)


def bone_transforms(posture: Posture, joints: Array) -> Array:
    """Returns a 4 × 4 matrix per bone, from rest to room, given each bone's pivot at rest."""
    turns = _joint_turns(posture)
    root = np.eye(4)
    lowered = max(posture.seated, 1 - turns["Hips"][2, 2])  # who lies, lies on a bed
    root[:3, 3] = [*posture.place, min(1, lowered) * (SEATED_HIPS_M - joints[0, 2])]
    transforms: dict[str | None, Array] = {None: root}
    for (bone, parent), pivot in zip(PARENTS.items(), joints, strict=True):
        local = np.eye(4)
        local[:3, :3] = turns[bone]
        local[:3, 3] = pivot - turns[bone] @ pivot
        transforms[bone] = transforms[parent] @ local
    return np.array([transforms[bone] for bone in BONES])


def _joint_turns(posture: Posture) -> dict[str, Array]:
    """Returns each bone's rotation relative to its parent."""
    sitting = posture.seated * np.pi / 2
    yaw_pitch_roll = {
        "Hips": (posture.body_yaw, posture.body_pitch, posture.body_roll),
        "Spine1": (0, posture.lean, posture.side_lean),
        "Head": (posture.head_yaw, -posture.head_tilt, posture.head_roll),
    }
    for (side, sign), arm in zip(SIDES.items(), posture.arms, strict=True):
        step = sign * posture.stride
        yaw_pitch_roll[f"{side}Arm"] = (0, step - arm.swing, -sign * arm.drop)
        yaw_pitch_roll[f"{side}ForeArm"] = (-sign * arm.elbow, 0, 0)
        yaw_pitch_roll[f"{side}UpLeg"] = (0, -step - sitting, 0)
        yaw_pitch_roll[f"{side}Leg"] = (0, max(0, -step) + sitting, 0)
    matrices = Rotation.from_euler("ZYX", list(yaw_pitch_roll.values())).as_matrix()
    turns = dict(zip(yaw_pitch_roll, matrices, strict=True))

    # The head's angles are given in the room, so that the truth is exact whatever the body does.
    head_on_chest = (turns["Hips"] @ turns["Spine1"]).T @ turns["Head"]
    neck_turn = Rotation.from_matrix(head_on_chest).as_rotvec() * NECK_SHARE
    turns["Neck"] = Rotation.from_rotvec(neck_turn).as_matrix()
    turns["Head"] = turns["Neck"].T @ head_on_chest
    return turns
