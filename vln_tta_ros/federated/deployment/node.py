"""Flower's SuperNode as a child process. It carries messages, and runs no code that it is sent."""

import logging
import os
import secrets
import socket
import subprocess
import sys
import threading
from collections import deque
from pathlib import Path

from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.system import dies_with_parent
from vln_tta_ros.federated.deployment import keys
from vln_tta_ros.federated.deployment.address import Address

_COMMAND = "from flwr.supernode.cli import flower_supernode; flower_supernode()"
_CONNECTED, _REFUSED = "SuperNode ID", "Failed to initialize the connection"
_STOP_SECONDS = 10
_log = logging.getLogger(__name__)


class SuperNode:
    """Runs Flower's SuperNode within a `with` statement. `scratch` must be private to this user."""

    def __init__(self, server: Address, key_folder: Path | None, scratch: Path) -> None:
        self._server, self.secret = server, secrets.token_bytes(32)
        (scratch / "secret").write_bytes(self.secret)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.runtime = Address(*probe.getsockname())
        flags: list[object] = ["--superlink", server, "--isolation", "process"]
        flags += ["--host", self.runtime.host, "--port", self.runtime.port]
        flags += ["--superexec-auth-secret-file", scratch / "secret"]
        if key_folder is None:
            flags += ["--insecure"]
        else:
            flags += ["--auth-supernode-private-key", keys.key_file(key_folder, keys.NODE_KEY)]
            flags += ["--root-certificates", keys.key_file(key_folder, keys.AUTHORITY)]
        self._process = subprocess.Popen(
            [sys.executable, "-c", _COMMAND, *map(str, flags)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | {"FLWR_HOME": str(scratch), "FLWR_LOG_LEVEL": "INFO"},
            preexec_fn=dies_with_parent(),
        )
        self.has_connected, self._lines = False, deque[str](maxlen=20)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self) -> "SuperNode":
        return self

    def __exit__(self, *error: object) -> None:
        self._process.terminate()
        try:
            self._process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def failure(self) -> RunError:
        """Return an error that says why the process ended without connecting."""
        self._reader.join()
        before, refused, reason = " ".join(self._lines).rpartition(_REFUSED)
        said = reason.partition("SuperLink.")[2].partition("For more")[0].strip()
        if not refused:
            return RunError(f"Flower's SuperNode cannot start: {before}{reason}")
        return RunError(
            f"The server at {self._server} refused this robot, or could not prove who it is "
            f"({said}). Check that --keys is of this fleet, that the robot was registered before "
            "the server started, and that their clocks agree."
        )

    def _read(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                self._lines.append(line.strip())
                if _CONNECTED in line:
                    self.has_connected = True
                    _log.info("Connected to %s, as node %s.", self._server, line.split()[-1])
