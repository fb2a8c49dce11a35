import numpy as np
import pytest

from headpose_ros.errors import InputError
from headpose_ros.room.room_file import read_room
from headpose_ros.room.target_saving import save_targets
from headpose_ros.room.targets import Target

LAMP = Target("lamp: #1", np.array([[1.23456, 2, 3]]))
CAMERAS = "# Ours.\ncameras:\n    08: {fov_deg: 70.0}  # the door\n"


@pytest.mark.parametrize(
    "targets",
    [
        "",
        "targets:\n# screen: to do\n",
        "Targets: {}\n",
        "targets:\n    old: {point: [0, 0, 1]}  # goes\n# settings\nremember_s: 5\n",
        "targets:\n  - old:\n      point: [0, 0, 1]  # goes\n",
        "targets:\n    'Lamp: #1':\n        frame: lamp  # was moving\n",
    ],
)
def test_a_target_is_saved_and_every_comment_kept(tmp_path, targets):
    (file := tmp_path / "room.yaml").write_text(CAMERAS + targets, newline="\r\n")
    file.chmod(0o600)
    (link := tmp_path / "link.yaml").symlink_to(file)
    save_targets(link, {LAMP.name: LAMP, "old": None})
    (saved,) = read_room(file).targets
    assert saved.corners.tolist() == [[1.235, 2, 3]]
    assert file.read_text().startswith(CAMERAS)
    assert all(line.partition("# ")[2] in file.read_text() for line in targets.splitlines())
    assert (file.stat().st_mode & 0o777, b"\r\n" in file.read_bytes()) == (0o600, True)


def test_a_file_that_has_become_broken_is_left_alone(tmp_path):
    (file := tmp_path / "room.yaml").write_text("cameras: [a\n")
    with pytest.raises(InputError, match="not valid YAML"):
        save_targets(file, {LAMP.name: LAMP})
    assert file.read_text() == "cameras: [a\n"
