"""Nothing is stored in the user's home but the caches that the manual lists."""

import subprocess
import sys

import pytest
from support import HEADPOSE, ROOT, environment

API = """
import sys
from headpose_ros import Pipeline, open_recording
recording = open_recording(sys.argv[1], cameras=["southwest"])
assert list(Pipeline(recording.room).run(recording.frames()))
"""


def left_in_home(home, *command):
    """Without the variables by which ONNX Runtime or a cache would keep away on their own."""
    own = ("ORT_", "XDG_", "MPL", "CI", "GITHUB_")
    kept = {name: value for name, value in environment().items() if not name.startswith(own)}
    home.mkdir()
    subprocess.run(command, env=kept | {"HOME": str(home)}, check=True)
    return [path.relative_to(home) for path in home.rglob("*")]


@pytest.mark.parametrize("way", ["command", "api"])
def test_a_run_leaves_nothing(clip, tmp_path, way):
    command = [*HEADPOSE, "run", clip, "--cameras=southwest", "--out", tmp_path / "out"]
    if way == "api":
        command = [sys.executable, "-c", API, clip]
    assert left_in_home(tmp_path / "home", *command) == []


def test_a_report_leaves_only_the_cache_that_the_manual_lists(tmp_path):
    (tmp_path / "poses.csv").write_text("time_s,person,x_m,y_m,z_m,yaw_deg\n0,a,1,1,1.7,90\n")
    left = left_in_home(tmp_path / "home", *HEADPOSE, "report", tmp_path)
    places = {"/".join(path.parts[:2]) for path in left if len(path.parts) > 1}
    assert places == {".cache/matplotlib", ".config/matplotlib"}
    assert all(f"~/{place}" in (ROOT / "docs" / "limits.md").read_text() for place in places)
