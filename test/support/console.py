"""The console's page in a real browser."""

import importlib.util
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from support import skip_or_fail

if importlib.util.find_spec("playwright") is None:
    skip_or_fail("needs Playwright, the extra 'browser'")

from playwright.sync_api import expect

from vln_tta_ros.console.pairing import Pairing

PATIENCE = 90
expect.set_options(timeout=1000 * PATIENCE)


def phone(width, height, **options):
    return dict(
        viewport={"width": width, "height": height}, has_touch=True, is_mobile=True, **options
    )


SIZES = {
    "phone": phone(412, 780, color_scheme="dark"),
    "small": phone(360, 640),
    "wide": phone(430, 740),
    "desktop": dict(viewport={"width": 1280, "height": 760}),
}
SEARCH = "Search for a thing or a place"


def start_console(harness, **parameters):
    """Start the node, without a terminal. Returns the process, and a pairing link."""
    from support.ros import wait_for

    state, log = harness.folder / "state", harness.folder / "console.log"
    command = [sys.executable, "-m", "vln_tta_ros.nodes.console", "--ros-args"]
    command += ["-r", f"__ns:={harness.namespace}"]
    for key, value in {"state_dir": state, "console_port": 0, **parameters}.items():
        command += ["-p", f"{key}:={value}"]
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
    harness.callback(process.wait)
    harness.callback(process.kill)
    url = wait_for(lambda: re.search(r"is at (\S+)\n", log.read_text()))[1]
    return process, f"{url}#token={Pairing(state / 'console').new_token()}"


class Operator:
    """One open page. It notes every error in the browser's console."""

    def __init__(self, browser, size, **options):
        self.size, self.options, self.errors = size, options, []
        self.page = page = browser.new_context(**SIZES[size], **options).new_page()
        page.set_default_timeout(1000 * PATIENCE)
        page.on("console", self._on_log)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.activity, self.state = page.locator("#activity"), page.locator("#state")
        self.selection, self.toast = page.locator("#selection"), page.locator("#toast")

    def leave(self):
        """Leave the page, as if its tab were closed. Returns the errors that it has logged."""
        self.page.unroute_all(behavior="ignoreErrors")
        if self.page.url != "about:blank":
            self.page.evaluate("addEventListener('pagehide', () => sessionStorage.clear())")
            self.page.goto("about:blank")
        errors, self.errors = self.errors, []
        return errors

    def _on_log(self, entry):
        # The browser itself logs each request that is refused or finds no server.
        if entry.type == "error" and not re.search(r"status of 401|net::ERR_", entry.text):
            self.errors.append(entry.text)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def centre(self, name):
        """Return the middle of a button, once it can be pressed."""
        expect(self.button(name)).to_be_enabled()
        self.button(name).hover()
        box = self.button(name).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.page.get_by_role("tabpanel")

    def type(self, label, text):
        box = self.page.get_by_label(label, exact=True)
        box.fill(text)
        box.press("Enter")

    def send(self, **command):
        """Send a command from the page, past its buttons, and return the answer."""
        script = "(command) => import('./static/connection.js').then(({send}) => send(command))"
        return self.page.evaluate(script, command)

    def wait(self, condition):
        """Wait for a condition, while the browser's events are handled."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            self.page.wait_for_timeout(20)

    def sees(self, image):
        """Wait until an image has really been decoded."""
        expect(image).not_to_have_js_property("naturalWidth", 0)

    def check_layout(self, name):
        """Stop is in view and uncovered, and nothing is too wide."""
        self.button("Stop").click(trial=True)
        expect(self.button("Stop")).to_be_in_viewport(ratio=1)
        assert self.page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
        self.screenshot(name)

    def screenshot(self, name):
        """Save a picture of the page, if SCREENSHOTS names a folder."""
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=Path(folder) / f"{self.size}-{name}.png")

    def check_accessibility(self):
        from axe_playwright_python.sync_playwright import Axe

        faults = Axe().run(self.page).response["violations"]
        serious = [each for each in faults if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []
