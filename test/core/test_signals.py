import subprocess
import sys

import pytest

# The signals come while the main thread holds the lock that the callback takes.
PROGRAM = """
import signal, sys, threading
from vln_tta_ros.core.signals import on_ending_signal

lock, ended = threading.Lock(), threading.Event()

def end():
    with lock:
        ended.set()

on_ending_signal(end)
with lock:
    for _ in range(3):
        signal.raise_signal(signal.Signals[sys.argv[1]])
ended.wait()
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_signals_in_a_row_end_a_process_that_holds_a_lock(name):
    assert subprocess.run([sys.executable, "-c", PROGRAM, name], timeout=60).returncode == 0
