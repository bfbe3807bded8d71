"""A command's answer is alone on its standard output."""

import subprocess
import sys

SCRIPT = """
import os
from vln_tta_ros.cli.main import main
from vln_tta_ros.cli.robot import status

def run(args):
    os.write(1, b"Failed init_port\\n")
    print('{"state": "idle"}')

status.run = run
main(["status"])
"""


def test_the_log_of_a_native_library_goes_to_standard_error():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ('{"state": "idle"}\n', "Failed init_port\n")
