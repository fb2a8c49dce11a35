import numpy as np
import pytest

from headpose_ros.errors import InputError
from headpose_ros.room.room_file import read_room
from headpose_ros.room.target_saving import Marked, MarkedFile
from headpose_ros.room.targets import Target

LAMP = Target("lamp: #1", np.array([[1.235, 2, 3]]))
CAMERAS = "# Ours.\ncameras:\n    08: {fov_deg: 70.0}  # the door\n"


def save(path, *added, removed=()):
    earlier = (file := MarkedFile(path)).read()
    gone = [name.lower() for name in (*removed, *(target.name for target in added))]
    kept = [target for target in earlier.targets if target.name.lower() not in gone]
    file.save(Marked((*kept, *added)), earlier)


@pytest.mark.parametrize(
    "targets",
    [
        "",
        "targets:\n# screen: to do\n",
        "Targets: {}\n",
        "targets: []  # none\n",
        "targets: {old: {point: [0, 0, 1]}}  # one",
        "targets: [{old: {point: [0, 0, 1]}}]\n",
        "targets:\n    old: {point: [0, 0, 1]}  # goes\n# settings\nremember_s: 5\n",
        "targets:\n  - old:\n      point: [0, 0, 1]  # goes\n",
        "targets:\n    'Lamp: #1':\n        frame: lamp  # was moving\n",
    ],
)
def test_a_target_is_saved_and_every_comment_kept(tmp_path, targets):
    (file := tmp_path / "room.yaml").write_text(CAMERAS + targets, newline="\r\n")
    file.chmod(0o600)
    (link := tmp_path / "link.yaml").symlink_to(file)
    save(link, LAMP, removed=["old"])
    (saved,) = read_room(file).targets
    assert saved.corners.tolist() == [[1.235, 2, 3]]
    assert file.read_text().startswith(CAMERAS)
    assert all(line.partition("# ")[2] in file.read_text() for line in targets.splitlines())
    assert (file.stat().st_mode & 0o777, b"\r\n" in file.read_bytes()) == (0o600, True)
    copy = tmp_path / "room.yaml.bak"
    assert (copy.read_text(), copy.stat().st_mode & 0o777) == (CAMERAS + targets, 0o600)


def test_a_file_that_has_become_broken_is_left_alone(tmp_path):
    (file := tmp_path / "room.yaml").write_text("cameras: [a\n")
    with pytest.raises(InputError, match="not valid YAML"):
        save(file, LAMP)
    assert file.read_text() == "cameras: [a\n"


def test_comments_stay_with_their_entries_and_names_stay_as_typed(tmp_path):
    (file := tmp_path / "room.yaml").write_text("""\
targets:
  08: {point: [0, 0, 1]}
  # By the window.
  1.50:
    point: [0, 0, 2]  # taped
  door:
    # Measured twice.
    point: [0, 0, 3]  # its handle
  # Keep this one.
  8: {point: [0, 0, 4]}
""")
    save(file, Target("door", np.array([[1.0, 1, 1]])), removed=["08", "1.50"])
    assert (
        file.read_text()
        == """\
targets:
  # By the window.
  # 1.50:
  #   point: [0, 0, 2]  # taped
  door:
    # Measured twice.
    {point: [1.0, 1.0, 1.0]}  # its handle
  # Keep this one.
  8: {point: [0, 0, 4]}
"""
    )


@pytest.mark.parametrize(
    "cameras",
    [
        "cameras: [door, hall]",
        "cameras:\n- door  # here\n- hall",
        "cameras:\n  Door:\n  hall: {}",
        "cameras: {door: {fov_deg: 60}, hall: }",
        "cameras:\n  door:\n    fov_deg: 60\n    ignore: [[0, 0], [5, 5]]\n  hall:",
    ],
)
def test_an_area_goes_to_its_camera_and_away_again(tmp_path, cameras):
    (path := tmp_path / "room.yaml").write_text(cameras)
    file, area = MarkedFile(path), (((1.0, 1.0), (9.0, 1.0), (5.0, 7.0)),)
    for areas in (area, ()):
        file.save(Marked((), {"door": areas}), Marked((), {"door": () if areas else area}))
        assert [feed.ignore for feed in read_room(path).feeds.values()] == [areas, ()]


def test_a_file_that_has_moved_or_shares_entries_is_refused(tmp_path):
    text = "targets:\n  a: &same {point: [0, 0, 1]}\n  b: *same\n"
    (path := tmp_path / "room.yaml").write_text(text)
    with pytest.raises(InputError):
        save(path, removed=["a"])
    assert path.read_text() == text
    file = MarkedFile(path)
    path.rename(tmp_path / "moved.yaml")
    with pytest.raises(InputError, match="moved or removed"):
        file.save(Marked((LAMP,)), Marked())
    assert not path.exists()
