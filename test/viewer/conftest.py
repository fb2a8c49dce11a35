import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from ros_support import PATIENCE_S
from support import WALKERS


@pytest.fixture(scope="session")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        if os.environ.get("CI"):
            pytest.fail("chromium is not installed")
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield (opened := playwright.chromium.launch(executable_path=program))
        opened.close()


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(1000 * PATIENCE_S)
        yield context.new_page()


@pytest.fixture(scope="session")
def lone_video():
    """Any video of people from a camera that looks down can be named in its place."""
    return Path(os.environ.get("HEADPOSE_TEST_VIDEO", WALKERS / "southwest.mp4"))
