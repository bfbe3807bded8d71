"""`demo --console`, on a user's own map."""

import re
import signal
import subprocess
import sys

import numpy as np
from PIL import Image

from support import ROOT, require_ros

require_ros()

from support.console import expect


def test_a_tour_and_a_named_place_work_on_ones_own_map(open_page, tmp_path):
    Image.fromarray(np.pad(np.full((40, 90), 254, np.uint8), 3)).save(tmp_path / "room.pgm")
    settings = "resolution: 0.05\norigin: [-1, 2, 0]\nnegate: 0\noccupied_thresh: 0.65"
    (tmp_path / "room.yaml").write_text(f"image: room.pgm\n{settings}\nfree_thresh: 0.196\n")
    flags = ["--console", "--port", "0", "--map", tmp_path / "room.yaml", "--out", tmp_path]
    command = [sys.executable, ROOT / "scripts/vln-tta", "demo", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            link = next(found[0] for line in demo.stdout if (found := re.search(r"http\S+", line)))
            operator = open_page(link, "phone")
            expect(operator.page.locator("#tour-summary")).to_contain_text("No tour yet")
            operator.press("Name the robot's spot")
            operator.type("Name", "desk")
            operator.press("Start a tour")
            expect(operator.activity).to_contain_text("The tour is done")
            expect(operator.page.locator("#tour-summary")).to_contain_text("places remembered")
            operator.type("Request", "go to the desk")
            expect(operator.activity).to_contain_text("Arrived")
            operator.check_layout("own-map")
            operator.page.goto("about:blank")
        finally:
            demo.send_signal(signal.SIGTERM)
    assert demo.returncode == 0
