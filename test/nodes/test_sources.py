"""Cameras without a driver: a file, and streams from real servers on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import av
import cv2
import numpy as np
import pytest
from ros_support import PATIENCE_S, launch_values, running
from support import WALKERS, headpose

from headpose_ros import msg
from headpose_ros.errors import InputError
from headpose_ros.nodes.startup.launch_arguments import ROOM_ARGUMENTS
from headpose_ros.nodes.startup.launch_plan import room_processes
from headpose_ros.observations import SECOND
from headpose_ros.recordings.live_source import LiveSource, StreamClock
from headpose_ros.room.room_file import read_room

SECRET = "s3cr3t-Word"
SERVER = """\
logLevel: error
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
authInternalUsers:
  - {{user: admin, pass: {secret}, permissions: [{{action: publish}}, {{action: read}}]}}
paths: {{all_others: }}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def numbered(number):
    return np.full((96, 128, 3), 20 + 2 * number % 200, np.uint8)


@pytest.fixture
def rtsp(tmp_path):
    """The address of a stream on a server that asks for a password."""
    program = shutil.which("mediamtx", path=f"{sys.prefix}/servers/bin:{os.environ['PATH']}")
    if not program:
        pytest.skip("mediamtx is not installed")
    port = free_port()
    (tmp_path / "server.yml").write_text(SERVER.format(port=port, secret=SECRET))
    with subprocess.Popen([program, "server.yml"], cwd=tmp_path) as server:
        yield f"rtsp://admin:{SECRET}@127.0.0.1:{port}/door"
        server.kill()


@contextmanager
def filming(address, sent):
    """Sends numbered images at 20 a second, and notes when."""
    is_over = threading.Event()

    def send():
        with av.open(address, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as out:
            stream = out.add_stream("h264", 20, options={"tune": "zerolatency", "g": "5"})
            stream.height, stream.width = numbered(0).shape[:2]
            while not is_over.wait(0.05):
                out.mux(stream.encode(av.VideoFrame.from_ndarray(numbered(len(sent)), "bgr24")))
                sent.append(time.time_ns())

    def keep_sending():
        while not is_over.wait(0.1):
            with suppress(av.FFmpegError):  # the server is not up yet
                send()

    (thread := threading.Thread(target=keep_sending)).start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


def test_a_stream_gives_its_newest_image_and_is_opened_again(rtsp):
    sent = []
    with closing(LiveSource(rtsp)) as source:
        with filming(rtsp, sent):
            eventually(source.take)
            eventually(lambda: source.dropped > 20)  # nobody takes them
            stamp_ns, image = eventually(source.take)
            assert image.shape == numbered(0).shape
            assert stamp_ns > sent[10]
        assert SECRET not in eventually(lambda: source.problem) + source.name
        source.take()
        with filming(rtsp, sent):
            assert eventually(source.take)[0] > stamp_ns
    with closing(LiveSource(rtsp.replace(SECRET, "wrong"))) as source:
        assert "401" in eventually(lambda: source.problem)


def test_the_password_is_in_no_log_parameter_message_or_file(rtsp, probe, tmp_path):
    room, log = tmp_path / "room.yaml", tmp_path / "log.txt"
    room.write_text(f"cameras: {{door: {{source: '{rtsp}?password={SECRET}', frozen_s: 0}}}}")
    processes = room_processes(launch_values(ROOM_ARGUMENTS, room=room))
    assert SECRET not in repr([processes, read_room(room)])
    assert [p.name for p in processes if SECRET in repr(p.environment)] == ["door_camera"]

    status, poses = probe.diagnostics(), probe.inbox(msg.HeadPoses, "head_poses")
    with log.open("w") as file, running(["up", room, "--record", tmp_path / "s"], stderr=file):
        waiting = probe.until(lambda: "rtsp" in (said := status["door_camera"]["message"]) and said)
        with filming(rtsp, []):
            probe.until(lambda: poses)
    assert "waiting for images from rtsp://127.0.0.1" in waiting
    for path in [log, *(tmp_path / "s").iterdir()]:
        assert SECRET.encode() not in path.read_bytes() + waiting.encode(), path


@pytest.mark.parametrize(
    "text",
    [
        "cameras: ['rtsp://a:{0}@127.0.0.1/x', 'rtsp://a:{0}@127.0.0.1/x']",
        "cameras: {{door: 'rtsp://a:{0}@127.0.0.1/x'}}",
        "cameras: {{door: {{topic: 'rtsp://a:{0}@127.0.0.1/x'}}}}",
        "cameras: {{door: {{source: 'ftp://a:p/{0}#@127.0.0.1/x'}}}}",
        "cameras: {{door: {{source: 'a:{0}@127.0.0.1/x'}}}}",
        "cameras: {{door: {{source: ['http://127.0.0.1/cgi?pwd={0}']}}}}",
    ],
)
def test_nor_is_it_in_the_error_about_a_room_file(text, tmp_path):
    (room := tmp_path / "room.yaml").write_text(text.format(SECRET))
    with pytest.raises(InputError) as refusal:
        read_room(room)
    assert SECRET[:5] not in str(refusal.value)


class Mjpeg(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(OSError):
            for number in count():
                jpeg = cv2.imencode(".jpg", numbered(number))[1].tobytes()
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
                time.sleep(0.1)


def test_pictures_over_http_are_stamped_as_they_come():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mjpeg) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with closing(LiveSource(f"http://127.0.0.1:{server.server_port}/video")) as source:
            stamps_ns = [eventually(source.take)[0] for _ in range(12)]
        server.shutdown()
    assert np.median(np.diff(stamps_ns)) > 0.08 * SECOND  # FFmpeg would say 25 a second


def test_a_stream_s_clock_ignores_jitter_and_follows_a_restart():
    clock, rng = StreamClock(), np.random.default_rng(0)
    taken_ns = np.arange(400) * SECOND // 20
    arrivals_ns = 77 * SECOND + taken_ns + rng.exponential(0.05 * SECOND, 400).astype(int)
    stamps_ns = list(map(clock.stamp_ns, taken_ns % (10 * SECOND), arrivals_ns))
    lateness_s = (stamps_ns - taken_ns - 77 * SECOND) / SECOND
    assert lateness_s.min() >= 0
    assert lateness_s[np.r_[60:200, 260:400]].max() < 0.015


def test_a_video_plays_as_a_camera_that_is_a_target(probe, tmp_path):
    cameras = {"eye": {"source": str(WALKERS / "southwest.mp4")}}
    (room := tmp_path / "room.yaml").write_text(
        f"cameras: {cameras}\ntargets: {{me: {{camera: eye}}}}"
    )
    attention, status = probe.inbox(msg.Attention, "attention"), probe.diagnostics()
    with running(["up", room]):
        probe.until(lambda: attention and attention[-1].heads)
        assert "me" in attention[-1].heads[0].targets
        assert probe.until(lambda: status["fusion"].get("eye.height_m")) == pytest.approx(
            2.7, abs=0.4
        )


def test_a_missing_file_is_refused_at_once():
    assert "no such file" in headpose("up", "--source", "nothing.mp4", succeeds=False).stderr
