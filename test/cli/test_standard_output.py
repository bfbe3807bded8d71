"""A command's answer is alone on its standard output."""

import subprocess
import sys

import pytest

SCRIPT = """
import importlib, os, subprocess, sys
from vln_tta_ros.cli.main import main

def run(args):
    os.write(1, b"Failed init_port\\n")
    subprocess.run(["echo", "A node's log"])
    print('{"state": "idle"}')

importlib.import_module(f"vln_tta_ros.cli.{sys.argv[1]}").run = run
main([sys.argv[2]])
"""


@pytest.mark.parametrize("module", ["robot.status", "evaluation.demo"])
def test_the_log_of_a_native_library_or_a_node_goes_to_standard_error(module):
    command = [sys.executable, "-c", SCRIPT, module, module.partition(".")[2]]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ('{"state": "idle"}\n', "Failed init_port\nA node's log\n")
