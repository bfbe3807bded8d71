"""Stopping the robot from a process that has only just started. It has few imports."""

import queue
import time
from contextlib import ExitStack

from vln_tta_ros.nodes.common.process import own_node
from vln_tta_ros.nodes.stopping.answer import StopAnswer
from vln_tta_ros.nodes.stopping.client import StopClient

_NODE_NAMES = ("stop", "stop_2", "stop_3", "stop_4", "stop_5")
_GREETING_SECONDS = 0.2


def stop_from_new_node(namespace: str, wait_seconds: float) -> str:
    """Return a message once the robot stands still, or raise `RunError`.

    A new node that misses the robot's greeting is deaf to it for up to 3 s: see `discovery`.
    Each node is greeted anew, so more of them join in until one has found the service.
    """
    answers = queue.SimpleQueue[StopAnswer]()
    clients: list[StopClient] = []
    with ExitStack() as stack:
        for name in _NODE_NAMES:
            client = StopClient(stack.enter_context(own_node(name, namespace)), wait_seconds)
            client.ask(answers)
            clients.append(client)
            time.sleep(_GREETING_SECONDS)
            if not answers.empty() or any(each.has_found_service for each in clients):
                break
        return client.await_answer(answers)
