"""room.launch.py under the real launch system, wherever that is installed."""

import os
import signal
import time
import unittest
from pathlib import Path

import pytest

launch_testing = pytest.importorskip("launch_testing", reason="the ROS wheels have no launch")

from launch.actions import IncludeLaunchDescription  # noqa: E402
from launch_testing.actions import ReadyToTest  # noqa: E402
from launch_testing.asserts import assertExitCodes  # noqa: E402

from launch import LaunchDescription  # noqa: E402

ROOT = Path(__file__).parents[2]
CAMERAS = ("southwest", "northeast")
PATIENCE_S = 150


@pytest.mark.launch_test
def generate_test_description():
    arguments = {"room": str(ROOT / "config" / "room.yaml"), "cameras": ",".join(CAMERAS)}
    file = str(ROOT / "launch" / "room.launch.py")
    return LaunchDescription(
        [IncludeLaunchDescription(file, launch_arguments=arguments.items()), ReadyToTest()]
    )


class TestWithoutCameras(unittest.TestCase):
    def test_each_node_says_what_it_waits_for(self, proc_output):
        of_cameras = [f"/{c}/{t}" for c in CAMERAS for t in ("image_raw", "head_crops")]
        for topic in [*of_cameras, "/head_views", "/head_poses"]:
            proc_output.assertWaitFor(f"waiting for {topic}", timeout=PATIENCE_S)

    def test_then_a_killed_node_is_restarted_and_no_other(self, proc_info, proc_output):
        (fusion,) = (p for p in proc_info.processes() if p.name.startswith("fusion"))
        pids = {p: p.process_details["pid"] for p in proc_info.processes()}
        os.kill(pids[fusion], signal.SIGKILL)
        deadline = time.monotonic() + PATIENCE_S
        while sum(b"waiting for /head_views" in event.text for event in proc_output[fusion]) < 2:
            assert time.monotonic() < deadline
            time.sleep(0.2)
        assert [p for p, pid in pids.items() if p.process_details["pid"] != pid] == [fusion]


@launch_testing.post_shutdown_test()
class TestAfterwards(unittest.TestCase):
    def test_seven_nodes_ran_and_left_cleanly(self, proc_info):
        names = {name.rpartition("-")[0] for name in proc_info.process_names()}
        of_cameras = {
            f"{c}_{kind}" for c in CAMERAS for kind in ("head_extractor", "pose_estimator")
        }
        assert names == of_cameras | {"fusion", "attention", "visualizer"}
        assertExitCodes(proc_info)
