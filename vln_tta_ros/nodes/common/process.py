"""Running one node as a process: logging, signals and the exit status."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from rclpy.timer import Timer

from vln_tta_ros.core.errors import InputError, VlnTtaError, describe_error
from vln_tta_ros.core.signals import on_closed_output, on_ending_signal
from vln_tta_ros.nodes.common.closing import end_discovery
from vln_tta_ros.nodes.common.shared_memory import sound_ports

_SPIN_SECONDS = 1.0


class Worker(Protocol):
    """A node that does its slow work on the main thread, while callbacks run on another."""

    def work(self, stopping: threading.Event) -> None:
        """Do all that is slow, outside callbacks, until it is done or `stopping` is set."""


class _ToRosLog(logging.Handler):
    def __init__(self, node: Node) -> None:
        super().__init__()
        self._logger = node.get_logger()

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy allows one severity for each line of code.
        if record.levelno >= logging.ERROR:
            self._logger.error(self.format(record))
        elif record.levelno >= logging.WARNING:
            self._logger.warning(self.format(record))
        else:
            self._logger.info(self.format(record))


@contextmanager
def spinning(node: Node, stopping: threading.Event) -> Iterator[None]:
    """Run the node's callbacks on a thread of their own. If one fails, `stopping` is set."""
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    leaving, failures = threading.Event(), []

    def spin() -> None:
        try:
            while not leaving.is_set():
                executor.spin_once(timeout_sec=_SPIN_SECONDS)
        except Exception as error:
            failures.append(error)
            stopping.set()

    thread = threading.Thread(target=spin, daemon=True)
    thread.start()
    try:
        yield
    finally:
        leaving.set()
        executor.create_task(lambda: None)  # merely waking it does not make spin_once return
        thread.join()
        executor.shutdown()
        if failures:
            raise failures[0]


def on_executor(node: Node, request: Callable[[], Future]) -> Future:
    """Make an action client's request on the thread that spins, and give its answer.

    From any other thread, rclpy drops an answer that comes before the request is noted down.
    """

    async def ask() -> object:
        return await request()

    return node.executor.create_task(ask)


def every(node: Node, seconds: float, callback: Callable[[], object]) -> Timer:
    """Create a timer on the steady clock, which keeps running while a simulator is paused."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


@contextmanager
def own_node(name: str, namespace: str, failed: threading.Event | None = None) -> Iterator[Node]:
    """Create and spin a node for a command, leaving the signal handlers as they are."""
    with ExitStack() as stack:
        context = rclpy.Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(context.try_shutdown)
        try:
            with sound_ports(context):
                node = rclpy.create_node(
                    name, namespace=namespace, context=context, start_parameter_services=False
                )
        except InvalidNamespaceException as error:
            raise InputError(f"'{namespace}' is not a namespace. Write it as /robot1.") from error
        stack.callback(_destroy, node)
        stack.enter_context(spinning(node, failed or threading.Event()))
        yield node


def _destroy(node: Node) -> None:
    """Destroy a node with its actions. rclpy leaves those, and they keep the node in the graph."""
    end_discovery(node)
    node.destroy_node()
    for action in list(node.waitables):
        action.destroy()


def run_node(build: Callable[[], Node]) -> int:
    """Run a `Worker` node until it ends or is signalled, and return the exit status."""
    stopping = threading.Event()
    # Our own handlers leave ROS up, so that a node can still say that its episode has ended.
    on_ending_signal(stopping.set)
    on_closed_output(stopping.set)  # a killed `ros2 launch` leaves its nodes behind
    rclpy.init(args=sys.argv, signal_handler_options=SignalHandlerOptions.NO)
    with sound_ports(rclpy.get_default_context()):
        node = build()
    for package in ("vln_tta_ros", "sim_bridge", "__main__"):
        logging.getLogger(package).addHandler(_ToRosLog(node))
        logging.getLogger(package).setLevel(logging.INFO)
    worker: Worker = node
    try:
        with spinning(node, stopping):
            worker.work(stopping)
    except (VlnTtaError, OSError) as error:
        node.get_logger().fatal(describe_error(error))
        return 1
    finally:
        end_discovery(node)
        node.destroy_node()
        rclpy.try_shutdown()
    return 0
