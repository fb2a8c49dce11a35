"""The cameras' nodes on two hosts and fusion on a third, as network namespaces. Needs root."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.data import WALKERS, Data
from benchmarks.processes import started, while_running
from benchmarks.report import degrees, percent, publish
from headpose_ros.evaluation.metrics import score
from headpose_ros.evaluation.references import compare_with
from headpose_ros.results.run import POSES_FILE
from headpose_ros.results.stored import read_results
from headpose_ros.results.tables import read_rows
from headpose_ros.room.calibration import CALIBRATION_FILE

SIDES = {"south": "southwest,southeast", "north": "northwest,northeast"}
RATE, CUT_S, SECONDS = 0.5, 5, 15
LIMIT_S = 120
IMAGES_BEFORE_CUT_BYTES = 5_000_000


@dataclass(frozen=True)
class Host:
    """Stands in for a machine, with a network and shared memory of its own."""

    pid: int

    @property
    def prefix(self) -> list[str]:
        return ["nsenter", "--target", str(self.pid), "--net", "--mount", f"--wd={Path.cwd()}"]

    def run(self, script: str) -> str:
        return subprocess.check_output([*self.prefix, "sh", "-ec", script], text=True)

    def sent_bytes(self, link: str) -> int:
        return int(json.loads(self.run(f"ip -s -j link show {link}"))[0]["stats64"]["tx"]["bytes"])


@contextmanager
def host() -> Iterator[Host]:
    script = "mount -t tmpfs tmpfs /dev/shm && ip link set lo up && echo ready && exec cat"
    command = ["unshare", "--net", "--mount", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if not process.stdout or not process.stdout.readline():
            raise SystemExit("network namespaces need root")
        yield Host(process.pid)


def _connect(hub: Host, sides: dict[str, Host]) -> None:
    hub.run("ip link add lan type bridge mcast_snooping 0; ip address add 10.9.0.1/24 dev lan")
    hub.run("ip link set lan up; ip route add default dev lan")
    for number, (name, side) in enumerate(sides.items(), start=2):
        hub.run(f"ip link add {name} master lan up type veth peer name lan netns {side.pid}")
        side.run(f"ip address add 10.9.0.{number}/24 dev lan; ip link set lan up")
        side.run("ip route add default dev lan")


def measure(_: Data) -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"  # which here is only these three
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        room = _write_room(folder)
        hub, sides = stack.enter_context(host()), {n: stack.enter_context(host()) for n in SIDES}
        _connect(hub, sides)

        def replay(name: str) -> subprocess.Popen[bytes]:
            options = [WALKERS, "--room", room, "--wait", "--rate", RATE]
            command = started("replay", *options, "--out", folder / name, prefix=hub.prefix)
            return stack.enter_context(command)

        with started("up", room, prefix=hub.prefix):
            replay("One host").wait(LIMIT_S)
        stack.enter_context(started("up", room, "--no-camera-nodes", prefix=hub.prefix))
        for name, side in sides.items():
            options = ["--no-fusion", "--cameras", SIDES[name]]
            stack.enter_context(started("up", room, *options, prefix=side.prefix))
        replay("Three hosts").wait(LIMIT_S)
        kilobytes = sides["south"].sent_bytes("lan") / 1000 / 2 / SECONDS

        before, playing = hub.sent_bytes("south"), replay("With a cut link")
        for _step in while_running(playing, limit_s=LIMIT_S):
            if hub.sent_bytes("south") > before + IMAGES_BEFORE_CUT_BYTES:
                break
            time.sleep(0.2)
        hub.run(f"ip link set south down; sleep {CUT_S}; ip link set south up")
        playing.wait(LIMIT_S)
        rows = [_row(folder / name) for name in ("One host", "Three hosts", "With a cut link")]
    rows[1][-1] = f"{kilobytes:.0f} kB/s"
    header = ["Run", "Found", "Yaw error", "Views: fewest, last second", "Sent per camera"]
    publish("hosts", header, rows)


def _write_room(folder: Path) -> Path:
    """Writes a room whose images cross hosts as JPEG, as one replay keeps the cameras in step."""
    shutil.copy(WALKERS / CALIBRATION_FILE, folder)
    names = ",".join(SIDES.values()).split(",")
    topics = {name: {"topic": f"{name}/image_raw/compressed"} for name in names}
    (folder / "room.yaml").write_text(json.dumps({"cameras": topics}))
    return folder / "room.yaml"


def _row(results: Path) -> list[str]:
    figures, rows = (
        score(compare_with(read_results(results), WALKERS)),
        read_rows(results / POSES_FILE),
    )
    views = [np.mean([r.views for r in rows if int(r.time_s) == s]) for s in range(SECONDS)]
    found, error = percent(figures.found or 0), degrees(figures.yaw_error_deg or np.nan)
    return [results.name, found, error, f"{min(views):.1f}, {views[-1]:.1f}", ""]
