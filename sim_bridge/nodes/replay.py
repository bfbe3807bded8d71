"""A benchmark over topics: this process is the bridge, and starts a navigator and an adapter."""

import ctypes
import os
import random
import signal
import subprocess
import sys
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import rclpy
import yaml
from rclpy.signals import SignalHandlerOptions

from sim_bridge.benchmark import Benchmark
from sim_bridge.nodes.bridge import Bridge
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.nodes.process import spinning

_STOP_SECONDS = 120  # the adapter finishes its update, and commits
_PR_SET_PDEATHSIG = 1


def replay(benchmark: Benchmark, settings: Mapping[str, object], scratch: Path) -> str:
    """Returns the benchmark's summary."""
    _keep_to_this_machine(scratch)
    # A namespace of its own, so that no robot in the same domain hears a waypoint.
    namespace = f"/replay_{uuid.uuid4().hex[:8]}"
    parameter_file = scratch / "parameters.yaml"
    parameter_file.write_text(_parameter_text(settings), encoding="utf-8")
    with ExitStack() as stack:
        children = {
            name: stack.enter_context(_node_process(name, namespace, parameter_file))
            for name in ("navigator", "adapter")
        }
        stopping = threading.Event()

        def check() -> None:
            for name, child in children.items():
                if child.poll() is not None:
                    raise RunError(f"The {name} has exited with status {child.returncode}.")
            if stopping.is_set():
                raise RunError("A callback of the sim bridge failed.")

        context = rclpy.Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(context.try_shutdown)
        node = rclpy.create_node("sim_bridge", namespace=namespace, context=context)
        stack.callback(node.destroy_node)
        bridge = Bridge(node, check)
        with spinning(node, stopping):
            bridge.connect()
            return benchmark.run(bridge.follow)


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
    values = {key: str(value) for key, value in settings.items()}
    tree = {"/**": {"ros__parameters": values}}
    return yaml.safe_dump(tree, default_style='"', allow_unicode=True, width=sys.maxsize)


@contextmanager
def _node_process(name: str, namespace: str, parameters: Path) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", f"vln_tta_ros.nodes.{name}", "--ros-args"]
    command += ["-r", f"__ns:={namespace}", "--params-file", str(parameters), "--log-level", "warn"]
    prctl = ctypes.CDLL(None).prctl
    child = subprocess.Popen(
        command,
        start_new_session=True,  # Ctrl-C reaches the bridge alone, which stops the rest in order
        preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),  # also if it is killed
    )
    try:
        yield child
    finally:
        child.terminate()
        try:
            child.wait(_STOP_SECONDS)
        finally:
            child.kill()
