"""How soon the page shows an hour with ten people, and the pictures of any time in it."""

import re
import shutil
import subprocess
import time
from pathlib import Path

import av
import numpy as np
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.data import WALKERS, Data
from benchmarks.long_report import SECONDS, an_hour
from benchmarks.processes import HEADPOSE
from benchmarks.report import publish
from headpose_ros.files.output import staged
from headpose_ros.files.text import read_json, write_json
from headpose_ros.results.run import RUN_FILE
from headpose_ros.results.stored import read_results
from headpose_ros.room.calibration import CALIBRATION_FILE, write_calibration

SEEKS = 10


def measure(data: Data) -> None:
    run = an_hour(data)
    if not (footage := data.cache / "an_hour_of_footage").exists():
        _write_footage(run, footage)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start_s, command = time.monotonic(), [*HEADPOSE, "view", str(run), "--view-port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
            try:
                assert viewer.stdout
                page.goto(re.findall(r"http://\S+", viewer.stdout.readline())[0])
                page.locator(".strip img[src*=jpeg]").nth(3).wait_for()
                open_s = time.monotonic() - start_s
                shares = np.random.default_rng(0).random(SEEKS)
                seeks_s = [_seek_s(page, share) for share in shares]
            finally:
                viewer.terminate()
    row = [f"{open_s:.1f} s", f"{np.median(seeks_s):.2f} s", f"{max(seeks_s):.2f} s"]
    publish("long_view", ["From the command to the pictures", "A seek", "The slowest"], [row])


def _seek_s(page: Page, share: float) -> float:
    picture, lanes = page.locator(".strip img").last, page.locator(".lanes img")
    expect(page.locator(".lanes svg")).to_have_attribute("viewBox", re.compile("0 0 1000"))
    before, box, start_s = picture.get_attribute("src"), lanes.bounding_box(), time.monotonic()
    assert box
    lanes.click(position={"x": share * box["width"], "y": 10})
    changed = "([image, before]) => image.src !== before"
    page.wait_for_function(changed, arg=[picture.element_handle(), before])
    return time.monotonic() - start_s


def _write_footage(run: Path, folder: Path) -> None:
    """Repeats a short film's packets for an hour, for each of the run's cameras."""
    cameras = read_results(run).cameras
    with staged(folder) as stage:
        write_calibration(stage / CALIBRATION_FILE, cameras)
        first, *others = (stage / f"{camera.name}.mp4" for camera in cameras)
        with av.open(str(first), "w") as out, av.open(str(WALKERS / "southwest.mp4")) as film:
            stream = film.streams.video[0]
            copy, ticks = out.add_stream_from_template(stream), stream.duration or 1
            for turn in range(round(SECONDS / (ticks * (stream.time_base or 1)))):
                film.seek(0)
                for packet in film.demux(stream):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts, packet.dts = (
                            packet.pts + turn * ticks,
                            packet.dts + turn * ticks,
                        )
                        packet.stream = copy
                        out.mux(packet)
        for other in others:
            shutil.copy(first, other)
    write_json(run / RUN_FILE, read_json(run / RUN_FILE) | {"recording": str(folder.resolve())})
