"""What a visitor does in the page."""

import re
import subprocess
import time
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import expect
from ros_support import PATIENCE_S, running

expect.set_options(timeout=1000 * PATIENCE_S)
NAME = "<img src=x onerror=alert(1)> `${x}`"


@contextmanager
def serving(*command, tmp_path):
    """Yields the page's address, which the command prints, and its process."""
    with (log := tmp_path / "log.txt").open("w") as file:
        options = {"stdout": file, "stderr": subprocess.STDOUT, "cwd": tmp_path}
        with running([*command, "--view-port", 0], **options) as (process,):
            while not (address := re.search(r"is at (http://\S+)\s", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.1)
            yield address[1], process
    assert "Traceback" not in log.read_text(), log.read_text()


def press(page, *buttons):
    for name in buttons:
        page.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    expect(page.get_by_role("tab", name=name)).to_have_attribute("aria-selected", "true")


def choose(page, field, option):
    page.locator(".q-select", has_text=field).click()
    page.get_by_role("option", name=option, exact=True).click()
    expect(page.get_by_role("listbox")).to_have_count(0)


def says(page, text):
    expect(page.get_by_role("status").filter(has_text=re.compile(text))).to_be_visible()


def look_through(page, caption):
    button = page.locator(".strip button", has=page.locator(".caption", has_text=caption))
    button.click()
    expect(button).to_have_attribute("aria-pressed", "true")


def click_at(page, pixel, size):
    """Takes a pixel of the camera that is shown large, whose pictures have this size."""
    page.wait_for_function(
        """aspect => (image => image.complete && image.src.includes("jpeg")
            && Math.abs(image.naturalWidth / image.naturalHeight - aspect) < 0.01
        )(document.querySelector(".large img"))""",
        arg=size[0] / size[1],
    )
    box = page.locator(".large img").bounding_box()
    x, y = (np.array(pixel) + 0.5) / size * (box["width"], box["height"])
    page.locator(".large img").click(position={"x": x, "y": y})


def drawn(page, selector):
    """Returns the middle of each such shape in the large view, in the camera's pixels."""
    # In one step, since a live page replaces its shapes all the time.
    middles = """selector => [...document.querySelectorAll(selector)].map(shape => shape.getBBox())
        .map(box => [box.x + box.width / 2, box.y + box.height / 2])"""
    return np.reshape(page.evaluate(middles, f".large {selector}"), (-1, 2))


def until_everyone_is_in_3d(page):
    look_through(page, "The room in 3D")
    page.wait_for_function(
        """() => document.querySelector(".people").textContent.match(/ m looks /g)?.length
            === document.querySelectorAll(".large .head").length"""
    )
