import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="session")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        if os.environ.get("CI"):
            pytest.fail("chromium is not installed")
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        options = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        yield (opened := playwright.chromium.launch(executable_path=program, args=options))
        opened.close()


@pytest.fixture
def page(browser):
    # Without a GPU, every pixel costs.
    with browser.new_context(
        viewport={"width": 1100, "height": 600}, device_scale_factor=0.4
    ) as context:
        context.set_default_timeout(120_000)
        yield context.new_page()
