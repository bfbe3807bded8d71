"""The console's page in a real browser."""

import importlib.util
import os
import re
from pathlib import Path

from support import skip_or_fail
from support.ros import PATIENCE, wait_for

if importlib.util.find_spec("playwright") is None:
    skip_or_fail("needs Playwright, the extra 'browser'")

from playwright.sync_api import expect

expect.set_options(timeout=1000 * PATIENCE)
SIZES = {
    "phone": dict(viewport={"width": 390, "height": 760}, has_touch=True, color_scheme="dark"),
    "desktop": dict(viewport={"width": 1280, "height": 760}),
}


def start_console(harness, **parameters):
    """Returns the process, and the link that it prints."""
    log = harness.folder / "console.log"
    log.unlink(missing_ok=True)
    process = harness.start("console", **{"console_port": 0} | parameters)
    return process, wait_for(lambda: re.search(r"is at (\S+)", log.read_text()))[1]


class Operator:
    """One open page. It notes every error in the browser's console."""

    def __init__(self, browser, link, size, **options):
        self.size, self.errors = size, []
        self.page = page = browser.new_context(**SIZES[size], **options).new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.on("console", lambda each: each.type == "error" and self.errors.append(each.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.goto(link)
        self.activity, self.state = page.locator("#activity"), page.locator("#state")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.page.get_by_role("tabpanel")

    def type(self, label, text):
        box = self.page.get_by_label(label, exact=True)
        box.fill(text)
        box.press("Enter")

    def check_layout(self, name):
        """Stop is in view and uncovered, and nothing is too wide. SCREENSHOTS names a folder."""
        self.page.get_by_role("button", name="Stop", exact=True).click(trial=True)
        expect(self.button("Stop")).to_be_in_viewport(ratio=1)
        assert self.page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=Path(folder) / f"{self.size}-{name}.png")
