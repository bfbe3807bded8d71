"""Our nodes as child processes, in a namespace of their own, with one node in this process."""

import os
import random
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import yaml

from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.system import dies_with_parent
from vln_tta_ros.nodes.clients import services
from vln_tta_ros.nodes.common.process import own_node

_START_SECONDS = 120
_POLL_SECONDS = 0.3
_STOP_SECONDS = 120  # the adapter finishes its update, and commits


class NodeProcesses(ExitStack):
    """Starts our nodes as child processes, and stops them at the end of a `with` statement."""

    def __init__(self, scratch: Path, log: Path | None = None) -> None:
        """`log` takes the nodes' output, in place of the terminal."""
        super().__init__()
        _keep_to_this_machine(scratch)
        self.scratch = scratch
        self._failed = threading.Event()
        # A namespace of its own, so that no robot in the same domain hears a waypoint.
        self.namespace = f"/replay_{uuid.uuid4().hex[:8]}"
        self.children: dict[str, subprocess.Popen[bytes]] = {}
        self.log, self._arguments = log, dict[str, list[str]]()
        self._output = self.enter_context(log.open("ab")) if log else None
        self.node = self.enter_context(own_node("sim_bridge", self.namespace, self._failed))

    def start(self, names: Sequence[str], settings: Mapping[str, object]) -> None:
        path = self.scratch / f"{names[0]}.yaml"
        path.write_text(_parameter_text(settings), encoding="utf-8")
        for name in names:
            self._arguments[name] = ["--params-file", str(path)]
            self._arguments[name] += ["-p", f"use_sim_time:={'use_sim_time' in settings}"]
            self.children[name] = self.launch(name)

    def launch(self, name: str, *arguments: str) -> subprocess.Popen[bytes]:
        """Start one more process of a node that was started before, with further arguments."""
        command = [sys.executable, "-m", f"vln_tta_ros.nodes.{name}", "--ros-args"]
        command += ["-r", f"__ns:={self.namespace}", "-r", "/clock:=clock", "--log-level", "warn"]
        command += [*self._arguments[name], *arguments]
        return self.enter_context(_process(command, self._output))

    def await_active(self, name: str) -> None:
        """Wait until the navigator or the pilot has loaded. Before that, requests are refused."""
        deadline = time.monotonic() + _START_SECONDS
        while not services.is_active(self.node, name):
            self.check()
            if time.monotonic() > deadline:
                raise RunError(f"The {name} has not started within {_START_SECONDS} s.")
            time.sleep(_POLL_SECONDS)

    def check(self) -> None:
        for name, child in self.children.items():
            if child.poll() is not None:
                raise RunError(f"The {name} has exited with status {child.returncode}.")
        if self._failed.is_set():
            raise RunError("A callback of the simulator failed.")


def _keep_to_this_machine(scratch: Path) -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    os.environ.setdefault("ROS_DOMAIN_ID", str(random.SystemRandom().randint(1, 101)))
    os.environ.setdefault("ROS_LOG_DIR", str(scratch / "log"))


def _parameter_text(settings: Mapping[str, object]) -> str:
    # ROS's parser has its own ideas of what is a number, unless text is quoted.
    values = {key: str(value) for key, value in settings.items() if key != "use_sim_time"}
    tree = {"/**": {"ros__parameters": values}}
    return yaml.safe_dump(tree, default_style='"', allow_unicode=True, width=sys.maxsize)


@contextmanager
def _process(command: list[str], output: IO[bytes] | None) -> Iterator[subprocess.Popen[bytes]]:
    child = subprocess.Popen(
        command,
        stdout=output,
        stderr=output,
        start_new_session=True,  # Ctrl-C reaches the bridge alone, which stops the rest in order
        preexec_fn=dies_with_parent(),
    )
    try:
        yield child
    finally:
        child.terminate()
        try:
            child.wait(_STOP_SECONDS)
        finally:
            child.kill()
