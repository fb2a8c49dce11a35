"""Real nodes, in this process or their own, and a node from which tests talk to them."""

import os
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from support import HEADPOSE, environment

from headpose_ros.nodes.startup.launch_arguments import LaunchValues
from headpose_ros.nodes.startup.running import make_node

PATIENCE_S = float(os.environ.get("HEADPOSE_TEST_PATIENCE_S", 240))
"""Only a test that fails waits this long."""


def command_of(spec):
    return ["node", spec.kind, *spec.ros_arguments()]


def spec_of(name, specs):
    return next(spec for spec in specs if spec.name == name)


def launch_values(declared, **given):
    defaults = {name: argument.default for name, argument in declared.items()}
    return LaunchValues(defaults | {name: str(value) for name, value in given.items()})


@contextmanager
def running(*commands, **options):
    """Afterwards, every process has to leave cleanly on Ctrl-C."""
    options = {"env": environment()} | options
    processes = [subprocess.Popen([*HEADPOSE, *map(str, c)], **options) for c in commands]
    try:
        yield processes
        for process in processes:
            process.send_signal(signal.SIGINT)
        assert [process.wait(PATIENCE_S) for process in processes] == [0] * len(processes)
    finally:
        for process in processes:
            process.kill()
            process.wait()


class Probe:
    def __init__(self):
        self._context = rclpy.Context()
        rclpy.init(context=self._context, args=[])
        self.node = rclpy.create_node("probe", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)

    def host(self, *command):
        """Runs the node of a `headpose node` command beside the probe, while that waits."""
        _, kind, *arguments = command
        node = make_node(kind, context=self._context, cli_args=arguments)
        self._executor.add_node(node)
        return node

    def dismiss(self, node):
        self._executor.remove_node(node)
        node.destroy_node()

    def inbox(self, kind, topic, qos=100):
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def until(self, condition, meanwhile=lambda: None):
        """`meanwhile` runs about fifteen times a second."""
        deadline = time.monotonic() + PATIENCE_S
        while not (result := condition()):
            assert time.monotonic() < deadline, "the nodes did not answer"
            meanwhile()
            pause_end = time.monotonic() + 1 / 15
            while (left := pause_end - time.monotonic()) > 0:
                self._executor.spin_once(left)
        return result

    def diagnostics(self):
        """Each node's latest status by its name, kept up to date."""
        latest = defaultdict(lambda: defaultdict(str))

        def note(report):
            (status,) = report.status
            values = {pair.key: float(pair.value) for pair in status.values}
            latest[status.name.lstrip("/")] = values | {"message": status.message}

        self.node.create_subscription(DiagnosticArray, "/diagnostics", note, 100)
        return latest

    def close(self):
        for node in self._executor.get_nodes():
            self.dismiss(node)
        self._context.shutdown()
