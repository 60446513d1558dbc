"""A page in headless Chromium. Screenshots go to target/screenshots."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM and "CI" not in os.environ:
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright  # the other environments lack it

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser):
    """A laptop's window, in which any error or request to a network fails the test."""
    faults = []
    page = browser.new_page(offline=True, viewport={"width": 1366, "height": 768})
    page.on("console", lambda message: message.type != "error" or faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def look(page):
    """Takes screenshots on a phone and on a laptop, and checks that neither scrolls sideways."""

    def look(name):
        for width, shape in [(390, "phone"), (1366, "laptop")]:
            page.set_viewport_size({"width": width, "height": 768})
            page.screenshot(path=ROOT / f"target/screenshots/{name}-{shape}.png", full_page=True)
            assert page.evaluate("document.documentElement.scrollWidth") <= width

    return look
