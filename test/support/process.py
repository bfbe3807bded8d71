"""A program that a test starts, with its output in a log."""

import os
import signal
import subprocess
import time
from contextlib import suppress

PATIENCE = 240


class LoggedProcess:
    """Runs a command until the `ExitStack` closes, which also kills the command's children."""

    def __init__(self, stack, log, command):
        self._log = log
        with log.open("wb") as file:
            self.popen = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        stack.callback(self.kill)

    def kill(self):
        """Kill the command and its children."""
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()

    def log(self):
        """Return all that it has printed."""
        return self._log.read_text()

    def says(self, text, times=1):
        """Wait until it has printed a text so many times."""
        deadline = time.monotonic() + PATIENCE
        while True:
            is_over = self.popen.poll() is not None or time.monotonic() > deadline
            log = self.log()
            if log.count(text) >= times:
                return
            assert not is_over, log
            time.sleep(0.1)
