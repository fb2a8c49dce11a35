"""Cameras without a driver: a file, and streams from real servers on loopback."""

import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from ros_support import PATIENCE_S, launch_values, running
from support import WALKERS, environment, headpose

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
    with rtsp_server(tmp_path) as address:
        yield address


@contextmanager
def rtsp_server(tmp_path, more=""):
    """Gives the address of a stream on a server that asks for a password."""
    program = shutil.which("mediamtx", path=f"{sys.prefix}/servers/bin:{os.environ['PATH']}")
    if not program:
        assert not (os.environ.get("CI") and shutil.which("micromamba")), (
            "make has not installed it"
        )
        pytest.skip("mediamtx is not installed")
    port = free_port()
    (tmp_path / "server.yml").write_text(SERVER.format(port=port, secret=SECRET) + more)
    with subprocess.Popen([program, "server.yml"], cwd=tmp_path) as server:
        try:
            yield f"rtsp://admin:{SECRET}@127.0.0.1:{port}/door"
        finally:
            server.kill()


@contextmanager
def filming(address, sent):
    """Sends numbered images at 20 a second, and notes when."""
    is_over = threading.Event()

    def send():
        with av.open(address, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as out:
            stream = out.add_stream("h264", 20, options={"tune": "zerolatency", "g": "5"})
            stream.codec_context.height, stream.codec_context.width = numbered(0).shape[:2]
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


@contextmanager
def serving(handler, certificate=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def certificate(tmp_path):
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=camera -out own.crt -keyout own.key"
    )
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    return tmp_path / "own.crt"


def assert_trusted_only_with(certificate, address):
    with closing(LiveSource(address)) as source:
        eventually(lambda: "certificate is not trusted" in source.problem)
        assert source.take() is None
    with closing(LiveSource(address, certificate=str(certificate))) as source:
        assert eventually(source.take)[1].shape == numbered(0).shape


def test_https_is_verified(certificate):
    with serving(Mjpeg, certificate) as address:
        assert_trusted_only_with(certificate, address)


def test_rtsps_is_verified(certificate, tmp_path):
    secure = free_port()
    more = f"rtspEncryption: optional\nrtspsAddress: 127.0.0.1:{secure}\n"
    more += "rtspServerKey: own.key\nrtspServerCert: own.crt\n"
    with rtsp_server(tmp_path, more) as address, filming(address, []):
        assert_trusted_only_with(certificate, f"rtsps://admin:{SECRET}@127.0.0.1:{secure}/door")


def test_a_snapshot_and_hls_are_named(tmp_path):
    cv2.imwrite(str(tmp_path / "snapshot.jpg"), numbered(0))
    with av.open(str(tmp_path / "live.m3u8"), "w") as out:
        stream = out.add_stream("h264", 20)
        stream.codec_context.height, stream.codec_context.width = numbered(0).shape[:2]
        for image in [*(av.VideoFrame.from_ndarray(numbered(n), "bgr24") for n in range(20)), None]:
            out.mux(stream.encode(image))
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as address:
        for name, cause in {"snapshot.jpg": "a single picture", "live.m3u8": "HLS"}.items():
            with closing(LiveSource(f"{address}/{name}")) as source:
                assert cause in eventually(lambda s=source: s.problem)


def test_a_short_stall_is_outlasted_and_a_long_one_is_named():
    stalls_s = iter([2.5, 60])

    class Stalling(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            start_s, out = (
                time.monotonic(),
                av.open(self.wfile, "w", format="mpegts", options={"flush_packets": "1"}),
            )
            stream = out.add_stream("h264", 20, options={"tune": "zerolatency", "g": "5"})
            stream.codec_context.height, stream.codec_context.width = numbered(0).shape[:2]
            for number in range(101):
                time.sleep(
                    next(stalls_s, 60)
                    if number in (20, 100)
                    else max(0, start_s + number / 20 - time.monotonic())
                )
                out.mux(stream.encode(av.VideoFrame.from_ndarray(numbered(number), "bgr24")))

    with serving(Stalling) as address, closing(LiveSource(address)) as source:
        assert "stalled" in eventually(lambda: source.problem)
        assert source.take()[1].mean() > numbered(80).mean() % 200


@pytest.fixture(scope="module")
def mock_device(tmp_path_factory):
    library = tmp_path_factory.mktemp("v4l2") / "mock.so"
    source = Path(__file__).with_name("mock_v4l2.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return environment() | {"LD_PRELOAD": str(library)}


def test_a_device_that_drops_and_damages_buffers_goes_on(mock_device):
    program = Path(__file__).with_name("read_device.py")
    said = subprocess.check_output(
        [sys.executable, program, "/dev/mock0", "4"], env=mock_device, text=True
    )
    images, torn, problems = json.loads(said)
    assert (images > 20, torn, problems) == (True, 0, ["No such device"] * len(problems))


def test_a_metadata_device_is_named(mock_device):
    program = Path(__file__).with_name("read_device.py")
    said = subprocess.check_output(
        [sys.executable, program, "/dev/mock1", "0.5"], env=mock_device, text=True
    )
    assert "only gives metadata" in json.loads(said)[2][0]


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


def test_a_node_that_hangs_does_not_keep_the_room_from_ending(probe):
    status = probe.diagnostics()
    with running(["up", "--topic", "eye"]) as (up,):
        probe.until(lambda: status["camera_head_extractor"] and status["fusion"])
        first = int(Path(f"/proc/{up.pid}/task/{up.pid}/children").read_text().split()[0])
        os.kill(first, signal.SIGSTOP)
    assert not Path(f"/proc/{first}").exists()


def test_a_missing_file_is_refused_at_once():
    assert "no such file" in headpose("up", "--source", "nothing.mp4", succeeds=False).stderr
    with pytest.raises(InputError, match="no such file"):
        room_processes(launch_values(ROOM_ARGUMENTS, source="nothing.mp4"))
