"""A running room, calibrated over its topics, whose cameras misbehave in turn."""

import signal
import subprocess
from contextlib import closing
from itertools import cycle

import cv2
import pytest
from rclpy.qos import qos_profile_sensor_data
from ros_support import Probe, running
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from support import FRAME_NS, HEADPOSE, environment
from tf2_msgs.msg import TFMessage

from headpose_ros import msg
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.ros_fields import optical_frame, stamp_of
from headpose_ros.nodes.plumbing.base import LATCHED
from headpose_ros.nodes.plumbing.transforms import camera_transform
from headpose_ros.observations import SECOND
from headpose_ros.recordings.recording import open_recording
from headpose_ros.room.camera_info import info_fields
from headpose_ros.room.room_file import read_room

GOOD, FAULTY = ("northeast", "southeast"), "southwest"
EXTRACTOR = f"{FAULTY}_head_extractor"
RESEND_TICKS = 75
"""After so many unanswered ticks an image counts as lost, as it may be with sensor QoS."""


class Studio:
    """Plays a recording back and forth. `fault` changes what one camera sends.

    The room's clock is the studio's, and stands still until the nodes have answered.
    """

    def __init__(self, probe, recording):
        self.probe, self.cameras = probe, recording.room.cameras
        frames = list(recording.frames())
        instants = [frames[start : start + 3] for start in range(0, len(frames), 3)]
        self._instants, self.stamp_ns = cycle(instants + instants[-2:0:-1]), 5000 * SECOND
        qualities = {GOOD[0]: qos_profile_sensor_data}  # the others are reliable
        create = probe.node.create_publisher
        self._images = {
            c: create(Image, f"{c}/image_raw", qualities.get(c, 2)) for c in self.cameras
        }
        self._infos = {c: create(CameraInfo, f"{c}/camera_info", 2) for c in self.cameras}
        self.poses, self.status = probe.inbox(msg.HeadPoses, "head_poses"), probe.diagnostics()
        self._clock, self._now_ns = create(Clock, "/clock", 10), self.stamp_ns
        self._views, self._ticks = probe.inbox(msg.HeadViews, "head_views"), 0
        self._awaited = set()

    def tell_time(self):
        self._now_ns += FRAME_NS
        self._clock.publish(Clock(clock=RCLPY.header(self._now_ns, "").stamp))

    def publish(self, fault, is_paced):
        self._awaited -= {views.viewpoint.camera for views in self._views}
        self._views.clear()
        self._ticks += 1
        if is_paced and self._awaited and self._ticks < RESEND_TICKS:
            return
        self._awaited, self._ticks = set(self.cameras if fault is None else GOOD), 0
        self.tell_time()
        self.stamp_ns += FRAME_NS
        for frame in next(self._instants):
            stamped = RCLPY.header(self.stamp_ns, optical_frame(frame.camera))
            fields = info_fields(self.cameras[frame.camera].lens)
            info = CameraInfo(header=stamped, **fields | {"d": fields["d"].tolist()})
            self._infos[frame.camera].publish(info)
            sent = (self.stamp_ns, frame.image)
            if sent := fault(*sent) if fault and frame.camera == FAULTY else sent:
                stamped = RCLPY.header(sent[0], optical_frame(frame.camera))
                self._images[frame.camera].publish(RCLPY.image(sent[1], stamped))

    def until(self, condition, fault=None, is_paced=True):
        self.poses.clear()
        return self.probe.until(condition, lambda: self.publish(fault, is_paced))

    def seen_by(self, *cameras):
        return self.poses and any(set(h.cameras) == set(cameras) for h in self.poses[-1].heads)

    def is_whole(self):
        return self.seen_by(*GOOD, FAULTY) and self.status["fusion"]["message"] == "running"


@pytest.fixture(scope="module")
def studio(clip, tmp_path_factory):
    recording = open_recording(clip, cameras=[*GOOD, FAULTY])
    room = tmp_path_factory.mktemp("room") / "room.yaml"
    room.write_text(f"cameras: [{', '.join(recording.room.feeds)}]")
    with closing(Probe()) as probe:
        studio, says = Studio(probe, recording), lambda: studio.status[EXTRACTOR]["message"]
        with running(["up", room, "--ros-args", "-p", "use_sim_time:=true"]):
            probe.until(lambda: says().startswith("waiting for /clock, since use_sim_time"))
            probe.until(lambda: says() == f"waiting for /{FAULTY}/camera_info", studio.tell_time)
            studio.until(lambda: says().startswith("waiting for /tf_static to"), is_paced=False)
            links = [
                camera_transform(c, "room", optical_frame(c.name)) for c in studio.cameras.values()
            ]
            static = probe.node.create_publisher(TFMessage, "/tf_static", LATCHED)
            static.publish(TFMessage(transforms=links))
            studio.until(lambda: studio.poses, is_paced=False)
            studio.until(studio.is_whole)
            yield studio


FROZEN = {}
FAULTS = {
    "dies": (lambda *_: None, "fusion", f'camera "{FAULTY}" is silent'),
    "freezes": (lambda ns, image: (ns, FROZEN.setdefault(0, image)), EXTRACTOR, "is frozen"),
    "stamps zero": (lambda _, image: (0, image), EXTRACTOR, "has stamps of zero"),
    "repeats its stamp": (lambda _, image: (SECOND, image), EXTRACTOR, "repeats its stamp"),
    "runs backwards": (lambda ns, image: (9000 * SECOND - ns, image), "fusion", "out of step"),
    "is an hour ahead": (lambda ns, image: (ns + 3600 * SECOND, image), "fusion", "out of step"),
    "is a second ahead": (lambda ns, image: (ns + SECOND, image), "fusion", "out of step"),
    "changes shape": (lambda ns, image: (ns, image[:360]), EXTRACTOR, "640×360"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_faulty_camera_is_named_the_others_go_on_and_it_rejoins(studio, name):
    fault, node, report = FAULTS[name]
    studio.until(lambda: report in studio.status[node]["message"] and studio.seen_by(*GOOD), fault)
    assert FAULTY in studio.status[node]["message"]
    assert abs(stamp_of(studio.poses[-1]) - studio.stamp_ns) < 5 * SECOND
    studio.until(studio.is_whole)


def test_a_camera_that_halves_its_resolution_stays_in_use(studio):
    def halved(stamp_ns, image):
        return stamp_ns, cv2.resize(image, (320, 240), interpolation=cv2.INTER_AREA)

    start_ns = studio.stamp_ns
    studio.until(
        lambda: studio.is_whole() and stamp_of(studio.poses[-1]) > start_ns + SECOND, halved
    )


def test_output_resumes_within_a_second_of_a_jump_back(studio):
    studio.stamp_ns = restart_ns = studio.stamp_ns - 100 * SECOND
    resumed = studio.until(
        lambda: [p for p in studio.poses if p.heads and stamp_of(p) < restart_ns + 50 * SECOND]
    )
    assert stamp_of(resumed[0]) - restart_ns < SECOND


def test_init_and_check_work_on_the_live_topics(studio, tmp_path):
    def headpose(*arguments):
        with subprocess.Popen(
            [*HEADPOSE, *map(str, arguments)], env=environment(), stdout=subprocess.PIPE, text=True
        ) as process:
            studio.until(lambda: process.poll() is not None, is_paced=False)
            return process.stdout.read()

    assert "To do" not in headpose("init", "--out", tmp_path)
    for name, camera in read_room(tmp_path / "room.yaml").cameras.items():
        assert camera.position == pytest.approx(studio.cameras[name].position)
    headpose("check", tmp_path / "room.yaml", "--seconds", 4, "--out", tmp_path)
    assert len(list(tmp_path.glob("*_floor.jpg"))) == 3


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_no_image_outlasts_a_live_check(studio, tmp_path, ending):
    (room := tmp_path / "room.yaml").write_text(f"cameras: [{FAULTY}]")
    (scratch := tmp_path / "scratch").mkdir()

    def sampled_bytes():
        return sum(path.stat().st_size for path in scratch.rglob("*") if path.is_file())

    command = [*HEADPOSE, "check", room, "--seconds", "600", "--out", tmp_path / "out"]
    variables = environment() | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE) as process:
        try:
            studio.until(lambda: sampled_bytes() > 640 * 480 * 3)
        finally:
            process.send_signal(ending)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert sampled_bytes() == 0
    assert ending == signal.SIGKILL or not list(scratch.iterdir())
