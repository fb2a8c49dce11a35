"""The page in a real browser, before real nodes and before a stored run."""

import re
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from playwright.sync_api import expect
from ros_support import PATIENCE_S, running
from support import DEMO, ROOT

from headpose_ros.room.calibration import read_calibration
from headpose_ros.room.room_file import read_room

expect.set_options(timeout=1000 * PATIENCE_S)
CAMERAS = read_calibration(DEMO / "calibration.toml")
NAME = "<img src=x onerror=alert(1)>"
SCREEN = np.array([[-0.4, -3.48, 2.2], [1.0, -3.48, 1.3]])
ROOM = """\
# My room.
cameras:
  northeast: {{source: northeast.mp4}}  # by the window
  northwest: {{source: northwest.mp4}}
  southwest:  # has no driver running
targets:
  "{name}": {{point: [0, 0, 3]}}  # a lamp
"""


@contextmanager
def serving(*command, tmp_path):
    """Yields the page's address, which the command prints."""
    with (log := tmp_path / "log.txt").open("w") as file:
        options = {"stdout": file, "stderr": subprocess.STDOUT, "cwd": tmp_path}
        with running([*command, "--view-port", 0], **options) as (process,):
            while not (address := re.search(r"http://127\.0\.0\.1:\d+", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.1)
            yield address[0]
    assert "Traceback" not in log.read_text()


def choose(page, field, option):
    page.get_by_label(field).first.click()
    page.get_by_role("option", name=option).click()


def click_on(page, camera, point):
    """Clicks where a point is in the picture, which is as high as the canvas or as wide."""
    box, size = page.locator("canvas").first.bounding_box(), np.array(camera.size)
    scale = min(box["width"] / size[0], box["height"] / size[1])
    x, y = (camera.project(point)[0] + 0.5 - size / 2) * scale
    page.mouse.click(box["x"] + box["width"] / 2 + x, box["y"] + box["height"] / 2 + y)


def test_a_live_room_is_shown_and_a_target_is_drawn_into_it(page, tmp_path):
    for file in ("northeast.mp4", "northwest.mp4", "calibration.toml"):
        shutil.copy(DEMO / file, tmp_path)
    (room := tmp_path / "room.yaml").write_text(ROOM.format(name=NAME))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    with serving("up", room, "--view", tmp_path=tmp_path) as address:
        page.goto(address)
        expect(page.get_by_text(re.compile(r"Person \d+ at"))).to_have_count(5)
        expect(page.get_by_text(re.compile(r"southwest: not working.*image_raw"))).to_be_visible()
        expect(page.get_by_text(re.compile(r"northeast: \d+ images a second"))).to_be_visible()
        expect(page.locator("img[src^='blob:']")).to_have_count(2)

        page.get_by_role("button", name="Draw a screen").click()
        for name, corners in {"northeast": SCREEN, "northwest": SCREEN[::-1]}.items():
            look_through(page, CAMERAS[name])
            click_on(page, CAMERAS[name], corners[0])
            expect(page.get_by_text("Now click the opposite corner")).to_be_visible()
            click_on(page, CAMERAS[name], corners[1])
            expect(page.get_by_text(re.compile("is a guess|Placed"))).to_be_visible()
        expect(page.get_by_text("looks at screen").first).to_be_visible()
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Saved into room.yaml")).to_be_visible()
        choose(page, "Drag", NAME)
        assert page.locator("img[src=x]").count() == 0
        page.close()
    lamp, screen = read_room(room).targets
    assert (lamp.name, screen.name) == (NAME, "screen")
    assert np.linalg.norm(screen.corners[:, None] - SCREEN, axis=2).min(axis=0).max() < 0.1
    assert room.read_text().startswith(ROOM.format(name=NAME))
    assert all(url.startswith((address, "blob:", "data:")) for url in requests)


def look_through(page, camera):
    """Waits until the view has flown to another place, which is as far from the origin."""
    place = "window.__viserMutable.camera.position"
    before = page.evaluate(f"{place}.toArray()")
    choose(page, "Look through", camera.name)
    page.wait_for_function(
        f"([[x, y, z], far]) => {place}.distanceTo({{x, y, z}}) > 1 "
        f"&& Math.abs({place}.length() - far) < 1e-3",
        arg=[before, np.linalg.norm(camera.position)],
    )


def test_a_stored_run_moves_with_its_slider_and_no_other_site_gets_in(page, tmp_path):
    run = shutil.copytree(ROOT / "test" / "released" / "format_1" / "results", tmp_path / "run")
    lines = (run / "poses.csv").read_text().splitlines()
    (run / "poses.csv").write_text("\n".join([*lines, "6,0,1.5,2.5,1.6,0,2,2,0,"]))
    with serving("view", run, tmp_path=tmp_path) as address:
        page.goto(address)
        page.get_by_label("Play").check()
        expect(page.get_by_text(re.compile(r"at \(1.5, 2.5\) m"))).to_be_visible()

        port, handler = (
            int(address.rpartition(":")[2]),
            partial(SimpleHTTPRequestHandler, directory=run),
        )
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other_site:
            threading.Thread(target=other_site.serve_forever, daemon=True).start()
            attempt = """url => new Promise(end => {
                const socket = new WebSocket(url);
                socket.onopen = () => end("opened");
                socket.onerror = () => end("refused");
            })"""
            assert page.evaluate(attempt, f"ws://127.0.0.1:{port}") == "opened"
            page.goto(f"http://127.0.0.1:{other_site.server_port}/")
            assert page.evaluate(attempt, f"ws://127.0.0.1:{port}") == "refused"
            other_site.shutdown()
        for path, host in [("/?websocket=ws://127.0.0.1:1", "localhost"), ("/", "rebound.example")]:
            (connection := HTTPConnection("127.0.0.1", port)).request(
                "GET", path, headers={"Host": host}
            )
            assert connection.getresponse().status == 403
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", port))
