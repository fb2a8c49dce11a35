"""replay.launch.py under the real launch system, wherever that is installed."""

import json
import tempfile
import unittest
from pathlib import Path

import pytest

launch_testing = pytest.importorskip("launch_testing", reason="the ROS wheels have no launch")

from launch.actions import IncludeLaunchDescription  # noqa: E402
from launch_testing.actions import ReadyToTest  # noqa: E402
from launch_testing.asserts import assertExitCodes  # noqa: E402
from launch_testing.markers import keep_alive  # noqa: E402

from headpose_ros.cli.demo import DEMO_RECORDING  # noqa: E402
from headpose_ros.evaluation.metrics import score  # noqa: E402
from headpose_ros.evaluation.references import compare_with  # noqa: E402
from headpose_ros.results.stored import read_results  # noqa: E402
from launch import LaunchDescription  # noqa: E402

LAUNCH_FILE = Path(__file__).parents[2] / "launch" / "replay.launch.py"


@pytest.mark.launch_test
@keep_alive
def generate_test_description():
    out = tempfile.TemporaryDirectory()
    arguments = {"recording": str(DEMO_RECORDING), "lockstep": "true", "out": out.name}
    replay = IncludeLaunchDescription(str(LAUNCH_FILE), launch_arguments=arguments.items())
    return LaunchDescription([replay, ReadyToTest()]), {"out": out}


class TestWhileRunning(unittest.TestCase):
    def test_the_replay_runs_to_its_end(self, proc_info, proc_output):
        proc_output.assertWaitFor("waiting for the nodes", timeout=150)
        (replay,) = (process for process in proc_info.processes() if "replay" in process.name)
        proc_info.assertWaitForShutdown(replay, timeout=150)


@launch_testing.post_shutdown_test()
class TestAfterwards(unittest.TestCase):
    def test_the_poses_match_the_truth(self, out):
        result = score(compare_with(read_results(Path(out.name)), DEMO_RECORDING))
        assert result.found > 0.98
        assert result.yaw_error_deg < 2.5

    def test_the_run_says_how_it_was_made(self, out):
        run = json.loads((Path(out.name) / "run.json").read_text())
        assert run["settings"]["estimator"] == "cnn"
        assert "cnn.onnx" in run["models"]

    def test_nothing_warned_and_fusion_said_that_it_ran(self, proc_output):
        said = b"".join(event.text for event in proc_output).decode()
        assert "running: the poses are on /head_poses" in said
        assert "[WARN]" not in said
        assert "[ERROR]" not in said

    def test_every_node_left_cleanly(self, proc_info):
        assertExitCodes(proc_info)
