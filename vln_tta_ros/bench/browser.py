"""A headless Chromium, for timing and testing the console."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Error, sync_playwright

from vln_tta_ros.core.errors import RunError

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
# Chromium would otherwise contact its makers.
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# Without a GPU, it would emulate one on the CPU.
_FLAGS = [*_OFFLINE, "--disable-gpu", "--disable-software-rasterizer"]


@contextmanager
def headless_browser() -> Iterator[Browser]:
    """Start the Chromium on the path, or else Playwright's own."""
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        except Error as error:
            raise RunError(
                "Chromium cannot be started. Install your system's, or run "
                f"'playwright install chromium'. ({error.message.splitlines()[0]})"
            ) from error
        try:
            yield browser
        finally:
            browser.close()
