"""The page in a real browser, before runs and a recorded session."""

import base64
import re
import shutil
import socket
import threading
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import cv2
import numpy as np
import pandas as pd
import pytest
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
from ros_support import Probe, command_of, running
from support import DEMO, ROOT, WALKERS, headpose

from headpose_ros.nodes.startup.graph import RecordOptions, room_nodes
from headpose_ros.recordings.recording import open_recording
from headpose_ros.results.footage import footage_of
from headpose_ros.results.stored import read_results
from headpose_ros.room.target_saving import MarkedFile

RELEASED = ROOT / "test" / "released" / "format_1" / "results"


@pytest.fixture(scope="module")
def made(tmp_path_factory, lone_video, clip):
    folder = tmp_path_factory.mktemp("made")
    headpose("run", DEMO, "--end", 2, "--out", folder / "demo")
    headpose("run", lone_video, "--end", 4, "--out", folder / "lone")
    record_session(clip, folder / "session")
    return folder


def record_session(clip, folder):
    room = open_recording(clip, cameras=["southwest", "northeast"]).room
    specs = room_nodes(room, lockstep=True, record=RecordOptions.of(folder, True, None))
    specs = [spec for spec in specs if spec.kind != "visualizer"]
    with closing(Probe()) as probe, running(*map(command_of, specs)):
        status = probe.diagnostics()
        probe.until(lambda: all(status[spec.name] for spec in specs))
        headpose("replay", clip, "--cameras", ",".join(room.feeds), "--lockstep")
        probe.until(lambda: status["recorder"]["heads"] and not status["recorder"]["rate_hz"])


@pytest.fixture
def run(request, made, tmp_path):
    return shutil.copytree(made / request.param, tmp_path / "run")


def go_to(page, time_s):
    page.get_by_label("Time (s)").fill(str(time_s))
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuenow", f"{time_s:g}")


def click_head(page, results, row):
    camera = next(c for c in results.cameras if c.viewpoint.sees(row.position))
    look_through(page, camera.name)
    click_at(page, camera.project(row.position)[0], camera.size)
    expect(page.get_by_text(f"Number {row.person}", exact=True)).to_be_visible()
    return camera


@pytest.mark.parametrize("run", ["demo", "lone", "session"], indirect=True)
def test_clicks_lead_to_tables_with_names_and_a_target_and_again_after_a_restart(
    page, run, tmp_path
):
    results = read_results(run)
    row = min((r for r in results.rows if r.time_s >= 1), key=lambda r: r.time_s)
    with serving("view", run, tmp_path=tmp_path) as (address, _):
        page.goto(address)
        go_to(page, round(row.time_s, 2))
        camera = click_head(page, results, row)
        page.get_by_label("Their name").fill(NAME)
        press(page, "Name")
        expect(page.locator(".large text.name", has_text=NAME)).to_be_visible()
        expect(page.locator(".names")).to_contain_text(NAME)

        open_tab(page, "Targets")
        press(page, "Outline")
        corners = np.array([[0.1, 0.1], [0.4, 0.1], [0.4, 0.5], [0.1, 0.4]]) * camera.size
        for count, corner in enumerate(corners, start=1):
            click_at(page, corner, camera.size)
            expect(page.locator(".large .click")).to_have_count(count)
        press(page, "Close")
        expect(page.get_by_text("These looks are for other targets")).to_be_visible()
        finish(page, run)
        expect(page.get_by_text("These looks are for other targets")).to_have_count(0)
    expect(page.get_by_text("The viewer has stopped")).to_be_visible()
    totals = pd.read_csv(run / "tables" / "targets.csv")
    assert "target_1" in set(totals[totals.participant == NAME].target)

    with serving("view", run, tmp_path=tmp_path) as (address, _):
        page.goto(address)
        go_to(page, round(row.time_s, 2))
        until_everyone_is_in_3d(page)
        expect(page.locator(".keys")).to_contain_text("target_1")
        click_head(page, results, row)
        assert np.abs(drawn(page, "path.thing")[-1] / camera.size - [0.25, 0.3]).max() < 0.01
        page.get_by_label("Their name").fill("Ann")
        press(page, "Name")
        finish(page, run)
        assert page.locator("img[src=x]").count() == 0
    again = pd.read_csv(run / "tables" / "targets.csv")
    assert again.equals(totals.replace(NAME, "Ann"))

    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((run / "tables" / "report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    card = page.locator(".cards table", has_text="Ann at")
    for total in again[(again.participant == "Ann") & (again.target_kind == "thing")].itertuples():
        expect(card).to_contain_text(f"{total.target}{total.time_s:.1f} s{total.share:.0%}")


def finish(page, run):
    open_tab(page, "Finish")
    press(page, "Compute and export")
    expect(page.locator(".outcome")).to_contain_text(f"are in {run / 'tables'}")


@pytest.mark.parametrize("run", ["demo", "lone", "session"], indirect=True)
def test_pictures_are_of_the_poses_instant_and_each_visitor_has_their_own(page, run, tmp_path):
    results = read_results(run)
    footage, first_ns = footage_of(results)
    camera = results.cameras[0]
    frames = [frame for frame in footage.frames() if frame.camera == camera.name]
    with serving("view", run, tmp_path=tmp_path) as (address, _):
        page.goto(address)
        expect(page.locator(".strip img[src*=jpeg]")).to_have_count(len(results.cameras))
        first = camera.name if len(results.cameras) == 1 else "The room in 3D"
        expect(page.locator(".strip [aria-pressed=true]")).to_contain_text(first)
        look_through(page, camera.name)
        for index in (0, 14, 5, 6):
            shown = page.locator(".large img")
            earlier = shown.get_attribute("src") if index else re.compile("svg")
            go_to(page, round((frames[index].stamp_ns - first_ns) / 1e9, 2))
            expect(shown).not_to_have_attribute("src", earlier)
            jpeg = np.frombuffer(
                base64.b64decode(shown.get_attribute("src").split(",")[1]), np.uint8
            )
            picture = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
            small = (
                cv2.resize(f.image, picture.shape[1::-1], interpolation=cv2.INTER_AREA)
                for f in frames[:20]
            )
            assert np.argmin([cv2.norm(picture, image) for image in small]) == index

        (other := page.context.new_page()).goto(address)
        expect(other.locator(".strip [aria-pressed=true]")).to_contain_text(first)
        look_through(other, "The room in 3D")
        expect(other.get_by_label("Time (s)")).to_have_value("0")
        expect(page.locator(".strip [aria-pressed=true]")).to_contain_text(camera.name)


@pytest.mark.parametrize("run", ["demo"], indirect=True)
def test_targets_are_moved_removed_and_brought_back(page, run, tmp_path):
    text = "targets:\n  08: {point: [0, 0, 1]}\n  # Ours.\n  1.50: {point: [1, 0, 2]}  # taped\n"
    (file := tmp_path / "mine.yaml").write_text(text)
    with serving("view", run, "--targets", file, tmp_path=tmp_path) as (address, _):
        page.goto(address)
        expect(page.locator(".large text.thing")).to_have_text(["08", "1.50"])
        before = (label := page.locator(".large text.thing").last).get_attribute("x")
        page.locator(".large img").hover(position={"x": 20, "y": 20})
        page.mouse.down()
        page.mouse.move(220, 80, steps=3)
        expect(label).not_to_have_attribute("x", before)  # the room turns
        page.mouse.up()
        open_tab(page, "Targets")
        choose(page, "Change a target", "08")
        (remove := page.get_by_role("button", name="Remove it")).hover()
        place = remove.bounding_box()
        for _ in range(2):
            page.mouse.down()
            page.mouse.up()
            expect(remove).to_be_disabled()
        assert (remove.bounding_box(), file.read_text()) == (place, text)
        press(page, "Undo")
        expect(page.locator(".large text.thing")).to_have_text(["08", "1.50"])

        choose(page, "Change a target", "1.50")
        expect(page.get_by_label("z (m)")).to_have_value("2")
        box = page.locator(".large path.thing.bold").bounding_box()
        page.mouse.move(x := box["x"] + box["width"] / 2, y := box["y"] + box["height"] / 2)
        page.mouse.down()
        page.mouse.move(x + 60, y, steps=3)
        page.mouse.up()
        expect(page.get_by_label("x (m)")).not_to_have_value("1")
        page.get_by_label("z (m)").fill("1.25")
        press(page, "Move")
        choose(page, "Change a target", "08")
        press(page, "Remove it", "Save")
        says(page, "Saved into mine.yaml")
    (moved,) = MarkedFile(file).read().targets
    assert (moved.name, moved.corners[0, 0] > 1.3, moved.corners[0, 2]) == ("1.50", True, 1.25)
    assert re.fullmatch(r"targets:\n  # Ours.\n  1.50: .*  # taped\n", file.read_text())


@pytest.mark.parametrize("run", ["demo"], indirect=True)
def test_numbers_are_split_joined_and_struck_out(page, run, tmp_path):
    results = read_results(run)
    now = {row.person: row for row in results.rows if row.time_s == 1}
    with serving("view", run, tmp_path=tmp_path) as (address, _):
        page.goto(address)
        expect(page.locator(".lanes svg")).to_have_attribute("viewBox", re.compile("0 0 1000"))
        width = page.locator(".lanes img").bounding_box()["width"]
        page.locator(".lanes img").click(position={"x": width / 1.9333, "y": 10})
        expect(page.get_by_label("Time (s)")).to_have_value(re.compile(r"^(1|1.01|0.99)$"))
        expect(page.get_by_text("Number 0", exact=True)).to_be_visible()
        assert page.locator(".lanes path.there").count() == len(results.people)
        page.get_by_label("Their name").fill("Bo")
        press(page, "Name from here on")
        says(page, "Kept")

        click_head(page, results, now["1"])
        choose(page, "Is the same as", "Bo")
        press(page, "Join")
        says(page, 'Not changed: "Bo" is both person 0 and person 1')
        press(page, "Strike out")
        expect(page.locator(".names")).not_to_contain_text("Person 1")
        press(page, "Take back")
        expect(page.locator(".names")).to_contain_text("Person 1")

        camera = click_head(page, results, now["2"])
        open_tab(page, "Targets")
        press(page, "Ignore area")
        for offset in (-15, 15):
            click_at(page, camera.project(now["2"].position)[0] + offset, camera.size)
        press(page, "Close", "Save")
        says(page, "Struck out .*number 2")
        finish(page, run)
    stays = pd.read_csv(run / "tables" / "participants.csv", index_col="participant")
    assert ("person_2" in stays.index, "person_1" in stays.index) == (False, True)
    assert stays.first_s["Bo"] == pytest.approx(stays.last_s["person_0"], abs=0.01)
    assert "nobody" not in "".join(path.read_text() for path in (run / "tables").glob("*.csv"))
    assert len(MarkedFile(run / "targets.yaml").read().ignored[camera.name]) == 1


def test_footage_that_has_moved_is_named_and_another_is_refused(page, lone_video, tmp_path):
    video = shutil.copy(lone_video, tmp_path)
    headpose("run", video, "--end", 1, "--out", run := tmp_path / "run")
    moved = shutil.move(video, tmp_path / f"moved{lone_video.suffix}")
    with serving("view", run, tmp_path=tmp_path) as (address, _):
        page.goto(address)
        says(page, f"{re.escape(video)}, is not at hand; name it with --recording")
    assert footage_of(read_results(run), moved)[0].path == moved
    refusal = headpose("view", run, "--recording", WALKERS / "northeast.mp4", succeeds=False)
    assert re.search("does not show the run's people|calibration is for", refusal.stderr)


def status(address, path="/", **headers):
    place = urlsplit(address)
    (connection := HTTPConnection(place.hostname, place.port)).request("GET", path, headers=headers)
    return connection.getresponse().status


def can_connect(page, address):
    attempt = """url => new Promise(end => {
        const socket = new WebSocket(url);
        socket.onopen = () => end(true);
        socket.onerror = () => end(false);
    })"""
    path = "_nicegui_ws/socket.io/?EIO=4&transport=websocket"
    return page.evaluate(attempt, f"ws://{urlsplit(address).netloc}/{path}")


def test_a_released_run_plays_and_no_other_site_gets_in(page, tmp_path):
    run = shutil.copytree(RELEASED, tmp_path / "run")
    lines = (run / "poses.csv").read_text().splitlines()
    (run / "poses.csv").write_text("\n".join([*lines, "6,0,1.5,2.5,1.6,0,2,2,0,"]))
    with serving("view", run, tmp_path=tmp_path) as (address, _):
        page.goto(address)
        go_to(page, 5)
        press(page, "Play")
        expect(page.locator(".people")).to_contain_text("at (1.5, 2.5) m")
        assert can_connect(page, address)
        handler = partial(SimpleHTTPRequestHandler, directory=run)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other_site:
            threading.Thread(target=other_site.serve_forever, daemon=True).start()
            page.goto(f"http://127.0.0.1:{other_site.server_port}/")
            assert not can_connect(page, address)
            other_site.shutdown()
        assert (status(address), status(address, Host="rebound.example")) == (200, 403)
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", urlsplit(address).port))


def test_on_another_address_nothing_is_served_without_the_token(page, tmp_path):
    run = shutil.copytree(RELEASED, tmp_path / "run")
    with serving("view", run, "--view-host", "127.0.0.2", tmp_path=tmp_path) as (address, _):
        paths = ["/", "/?token=wrong", "/favicon.ico", "/_nicegui_ws/socket.io/?EIO=4"]
        assert {status(address, path) for path in paths} == {403}
        page.goto(address.partition("?")[0])
        assert not can_connect(page, address)
        page.goto(address)
        expect(page.locator(".people")).to_contain_text(re.compile("Person|Nobody"))
