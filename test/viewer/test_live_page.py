"""The page in a real browser, before real nodes."""

import os
import re
import shlex
import shutil
import signal
from pathlib import Path

import numpy as np
from page_support import (
    NAME,
    choose,
    click_at,
    drawn,
    look_through,
    open_tab,
    press,
    says,
    serving,
    until_everyone_is_in_3d,
)
from playwright.sync_api import expect
from support import DEMO

from headpose_ros.recordings.recording import open_recording
from headpose_ros.room.calibration import read_calibration
from headpose_ros.room.room_file import read_room

CAMERAS = read_calibration(DEMO / "calibration.toml")
SCREEN = np.array([[-0.4, -3.48, 2.2], [1.0, -3.48, 1.3]])
ROOM = f"""\
# My room.
cameras:
  northeast: {{source: northeast.mp4}}  # by the window
  northwest: {{source: northwest.mp4}}
  southwest:  # has no driver running
targets:
  "{NAME}": {{point: [0, 0, 3]}}  # a lamp
"""


def click_on(page, camera, points):
    look_through(page, camera)
    for pixel in CAMERAS[camera].project(points):
        click_at(page, pixel, CAMERAS[camera].size)


def test_a_room_is_shown_drawn_into_and_stopped(page, tmp_path):
    for file in ("northeast.mp4", "northwest.mp4", "calibration.toml"):
        shutil.copy(DEMO / file, tmp_path)
    (room := tmp_path / "room.yaml").write_text(ROOM)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    with serving("up", room, "--view", tmp_path=tmp_path) as (address, _):
        page.goto(address)
        expect(page).to_have_title("headpose")
        expect(page.locator(".health")).to_contain_text(re.compile("southwest: not .*image_raw"))
        expect(page.locator(".health")).to_contain_text(re.compile(r"northeast: \d+ images a sec"))
        expect(page.locator(".strip .caption")).to_have_text(
            ["The room in 3D", "northeast", "northwest", "southwest"]
        )
        until_everyone_is_in_3d(page)

        # Neither a target that is shown nor one that only the file has is replaced.
        open_tab(page, "Targets")
        room.write_text(with_door := ROOM + "  door: {point: [1, 1, 1]}\n")
        for name in ("Door", NAME):
            page.get_by_label("Name of a new target").fill(name)
            press(page, "Point")
            says(page, f'There is a "{re.escape(name)}" already')

        choose(page, "Change a target", NAME)
        page.get_by_label("Name of a new target").fill("screen")
        press(page, "Screen")
        click_on(page, "northeast", SCREEN)
        says(page, "at an unknown distance")
        click_on(page, "northwest", SCREEN + np.array([0, 0, -1]))
        says(page, "miss each other")
        click_on(page, "northwest", SCREEN[::-1])
        says(page, "Placed")
        expect(page.get_by_text("Not saved yet")).to_be_visible()
        expect(page.locator(".people")).to_contain_text("looks at screen")

        room.rename(elsewhere := tmp_path / "moved.yaml")
        press(page, "Save")
        says(page, "moved or removed")
        elsewhere.rename(room)
        press(page, "Save")
        says(page, "Saved into room.yaml")
        expect(page.get_by_text("Not saved yet")).to_have_count(0)
        assert page.locator("img[src=x]").count() == 0
    expect(page.get_by_text("The room has stopped")).to_be_visible()
    expect(page.locator(".people")).to_be_hidden()
    *_, screen = read_room(room).targets
    assert np.linalg.norm(screen.corners[:, None] - SCREEN, axis=2).min(axis=0).max() < 0.1
    assert room.read_text().startswith(with_door)
    assert (tmp_path / "room.yaml.bak").read_text() == with_door
    assert all(url.startswith((address, "data:")) for url in requests)


def test_one_camera_keeps_its_targets_on_their_things_until_it_stops(page, lone_video, tmp_path):
    size = np.array(open_recording(lone_video).room.calibrated_cameras[0].size)
    with serving("up", "--source", lone_video, "--view", tmp_path=tmp_path) as (address, up):
        page.goto(address)
        expect(page.locator(".large img")).to_have_attribute("src", re.compile("jpeg"))
        open_tab(page, "Targets")
        press(page, "Point")
        click_at(page, 0.3 * size, size)
        press(page, "Save")
        command = shlex.join(["headpose", "up", str(tmp_path / "room.yaml"), "--view"])
        says(page, re.escape(command))

        open_tab(page, "Cameras")
        expect(page.locator(".health")).to_contain_text(re.compile("fusion: .* down"))
        open_tab(page, "Targets")
        press(page, "Point")
        click_at(page, 0.7 * size, size)
        expect(page.locator(".large path.thing")).to_have_count(2)
        assert np.abs(drawn(page, "path.thing") / size - [[0.3], [0.7]]).max() < 0.01
        until_everyone_is_in_3d(page)
        expect(page.locator(".large text.thing")).to_have_count(2)

        children = Path(f"/proc/{up.pid}/task/{up.pid}/children").read_text().split()
        camera = int(children[0])  # sources start first
        os.kill(camera, signal.SIGSTOP)
        try:
            expect(page.locator(".people")).to_have_text("Unknown: no poses arrive.")
            expect(page.locator(".strip")).to_contain_text("Old picture")
        finally:
            os.kill(camera, signal.SIGCONT)
    assert command in (tmp_path / "log.txt").read_text()
    (target,) = read_room(tmp_path / "room.yaml").targets
    assert np.abs(target.pixels["camera"] / size - 0.3).max() < 0.01
