"""A headless Chromium, for timing and testing the console."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import Browser, BrowserType, Error, sync_playwright

from vln_tta_ros.core.errors import RunError

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
# Chromium would otherwise contact its makers.
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# Without a GPU, it would emulate one on the CPU.
_FLAGS = [*_OFFLINE, "--disable-gpu", "--disable-software-rasterizer"]
_NICENESS = 10


@contextmanager
def headless_browser() -> Iterator[Browser]:
    """Start the Chromium on the path, or else Playwright's own."""
    with sync_playwright() as playwright, launched(playwright.chromium) as browser:
        yield browser


@contextmanager
def launched(chromium: BrowserType) -> Iterator[Browser]:
    """Start a Chromium that shares no process with any other."""
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    try:
        browser = chromium.launch(executable_path=program, args=_FLAGS)
    except Error as error:
        raise RunError(
            "Chromium cannot be started. Install your system's, or run "
            f"'playwright install chromium'. ({error.message.splitlines()[0]})"
        ) from error
    try:
        yield browser
    finally:
        browser.close()


def lower_priority(browser: Browser) -> None:
    """Let a browser's processes give way to others that want the CPU."""
    listed = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")
    for process in listed["processInfo"]:
        for thread in Path(f"/proc/{process['id']}/task").glob("*"):
            with suppress(OSError):  # it has ended, or is lower already
                os.setpriority(os.PRIO_PROCESS, int(thread.name), _NICENESS)
