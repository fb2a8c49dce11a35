"""A replay beside a second machine. Both are network namespaces that reach nothing else."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from ros_support import PATIENCE_S
from support import HEADPOSE, WALKERS, environment

HERE, THERE = "10.9.0.1", "10.9.0.2"
LISTENER = """
import sys, rclpy
from sensor_msgs.msg import Image
rclpy.init()
node, heard = rclpy.create_node("listener"), []
for room in ("kept", "offered"):
    note = (lambda room: lambda image: heard.append(room))(room)
    node.create_subscription(Image, f"/{room}/southwest/image_raw", note, 1)
while heard.count(sys.argv[1]) < int(sys.argv[2]):
    rclpy.spin_once(node)
print(*{*heard, *(space[1:] for _, space in node.get_node_names_and_namespaces())})
"""


@contextmanager
def started(command, **options):
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def machine():
    """Yields a process that holds a network and shared memory of its own."""
    script = "mount -t tmpfs tmpfs /dev/shm && ip link set lo up && echo ready && exec cat"
    command = ["unshare", "--net", "--mount", "sh", "-c", script]
    with started(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            pytest.skip("network namespaces need root")
        yield process.pid


def on(pid, *command):
    return ["nsenter", "--target", str(pid), "--net", "--mount", *command]


def test_a_replay_stays_on_this_machine_whatever_the_environment_says(tmp_path):
    def seeking(peer):
        ranges = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": peer}
        return environment() | ranges | {"TMPDIR": str(tmp_path)}

    def heard(pid, peer, room, images):
        command = on(pid, sys.executable, "-c", LISTENER, room, str(images))
        rooms = subprocess.check_output(command, env=seeking(peer), text=True, timeout=PATIENCE_S)
        return set(rooms.split())

    with ExitStack() as stack:
        here, there = stack.enter_context(machine()), stack.enter_context(machine())
        cable = f"ip link add lan type veth peer name lan netns {there}"
        subprocess.run(on(here, *cable.split()), check=True)
        for pid, address in {here: HERE, there: THERE}.items():
            script = f"ip address add {address}/24 dev lan; ip link set lan up"
            subprocess.run(
                on(pid, "sh", "-ec", f"{script}; ip route add default dev lan"), check=True
            )
        replay = on(here, *HEADPOSE, "replay", WALKERS, "--cameras", "southwest", "--loop")
        for options in (["--namespace", "kept"], ["--namespace", "offered", "--network"]):
            stack.enter_context(started([*replay, *options], env=seeking(THERE)))
        assert "kept" in heard(here, THERE, "kept", images=1)
        assert heard(there, HERE, "offered", images=45) == {"offered"}
