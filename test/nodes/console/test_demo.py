"""`demo --console`, in the furnished house and on a user's own map."""

import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import numpy as np
from PIL import Image

from support import ROOT, require_ros

require_ros()

from support.console import SEARCH, expect

# isort: split
from playwright.sync_api import TimeoutError as PlaywrightTimeout


@contextmanager
def demo(out, *flags):
    """Yields the link to the demo's console."""
    command = [sys.executable, ROOT / "scripts/vln-tta", "demo", "--console", "--port", "0"]
    with subprocess.Popen(
        [*command, "--out", out, *flags], stdout=subprocess.PIPE, text=True
    ) as run:
        try:
            yield next(found[0] for line in run.stdout if (found := re.search(r"http\S+", line)))
        finally:
            run.send_signal(signal.SIGTERM)
    assert run.returncode == 0


def test_a_newcomer_asks_for_a_thing_and_sees_its_picture(open_page, tmp_path, siglip):
    with demo(tmp_path) as link:
        operator = open_page(link, "desktop")
        expect(operator.activity).to_contain_text("Ask for a thing")
        operator.type("Request", "find the aquarium")
        expect(operator.activity).to_contain_text("has not seen the aquarium")
        operator.type("Request", "find the teddy bear")
        expect(operator.activity).to_contain_text("has found the teddy bear")
        operator.sees(operator.activity.locator("img"))
        operator.screenshot("found")
        operator.type(SEARCH, "a chair")
        operator.sees(operator.page.get_by_role("tabpanel").locator("img").first)
        operator.check_layout("furnished")
        operator.page.goto("about:blank")


def test_a_tour_names_and_approval_work_on_ones_own_map(open_page, tmp_path):
    Image.fromarray(np.pad(np.full((40, 90), 254, np.uint8), 3)).save(tmp_path / "room.pgm")
    settings = "resolution: 0.05\norigin: [-1, 2, 0]\nnegate: 0\noccupied_thresh: 0.65"
    (tmp_path / "room.yaml").write_text(f"image: room.pgm\n{settings}\nfree_thresh: 0.196\n")
    with demo(tmp_path, "--map", tmp_path / "room.yaml", "--set", "approval=true") as link:
        operator = open_page(link, "phone")

        def answer_each_waypoint(button, until):
            deadline = time.monotonic() + 90
            while until not in operator.activity.inner_text():
                assert time.monotonic() < deadline, operator.activity.inner_text()
                with suppress(PlaywrightTimeout):
                    operator.button(button).click(timeout=300)

        expect(operator.page.locator("#tour-summary")).to_contain_text("No tour yet")
        operator.press("Name the robot's spot")
        operator.type("Name", "desk")
        expect(operator.toast).to_contain_text("The name is saved")
        operator.press("Start a tour")
        answer_each_waypoint("Approve", until="The tour is done")
        expect(operator.page.locator("#tour-summary")).to_contain_text("places remembered")

        assert operator.send(do="search", text="the sofa")["matches"] == []  # all is grey

        operator.type("Request", "go to the desk")
        answer_each_waypoint("Refuse", until="refused")
        expect(operator.activity).not_to_contain_text("Arrived")
        operator.type("Request", "go to the desk")
        answer_each_waypoint("Approve", until="Arrived")
        operator.check_layout("own-map")
        operator.page.goto("about:blank")
