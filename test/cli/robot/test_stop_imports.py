"""`vln-tta stop` must start quickly, so it loads nothing heavy before it asks for the stop."""

import subprocess
import sys

from support import require_ros

require_ros()

SCRIPT = """
import os
import sys
import rclpy.client

def report(client):
    heavy = ("numpy.linalg", "lark", "torch", "cv2", "sim_bridge", "vln_tta_ros.language")
    print([name for name in heavy if name in sys.modules], flush=True)
    os._exit(0)

rclpy.client.Client.service_is_ready = report
from vln_tta_ros.cli.main import main
main(["stop", "--namespace", "/nobody"])
"""


def test_stop_looks_for_its_service_before_any_heavy_import():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
