"""Answers a SuperNode's messages with the installed app, in place of Flower's own executor."""

import logging
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx
from flwr.clientapp import ClientApp
from flwr.common.constant import SubStatus
from flwr.proto.runtime_pb2 import AcquireTaskRequest
from flwr.supercore.constant import TaskType
from flwr.supercore.heartbeat import HeartbeatSender, make_task_heartbeat_fn_http
from flwr.supercore.interceptors import RuntimeTokenHttpInterceptor, SuperExecAuthHttpInterceptor
from flwr.supercore.protobuf.client import ProtobufClientInterceptor
from flwr.supercore.runtime import RuntimeHttpClient
from flwr.supernode.runtime.run_clientapp import pull_task_input, push_message, push_task_output

from vln_tta_ros.federated.deployment.address import Address
from vln_tta_ros.federated.deployment.node import SuperNode

_POLL = 1.0
_TRIES = 2  # a server that is just shutting down looks like one that refuses
_log = logging.getLogger(__name__)


def join(app: ClientApp, server: Address, keys: Path | None, check: Callable[[], None]) -> None:
    """Serve a fleet until `check` raises. The SuperNode is restarted when its server is."""
    logging.getLogger("flwr").setLevel(logging.ERROR)
    failures = 0
    while True:
        with (
            tempfile.TemporaryDirectory() as scratch,
            SuperNode(server, keys, Path(scratch)) as node,
        ):
            try:
                _serve_tasks(app, node, check)
            except Exception as error:  # the SuperNode would wait for this answer for ever
                check()
                _log.warning("The connection starts again, after %r.", error)
                continue
            failures = 0 if node.has_connected else failures + 1
            if failures == _TRIES:
                raise node.failure()


def _serve_tasks(app: ClientApp, node: SuperNode, check: Callable[[], None]) -> None:
    methods = frozenset({"/flwr.proto.Runtime/AcquireTask"})
    proof = SuperExecAuthHttpInterceptor(master_secret=node.secret, protected_methods=methods)
    request = AcquireTaskRequest(supported_task_types=[TaskType.CLIENT_APP])
    with _client(node, proof) as tasks:
        while node.running:
            time.sleep(_POLL)
            check()
            try:
                token = node.has_connected and tasks.AcquireTask(request).token
            except httpx.TransportError:  # it is on its way out
                continue
            if token:
                with _client(node, RuntimeTokenHttpInterceptor(token)) as client:
                    _answer(app, client)


def _answer(app: ClientApp, client: RuntimeHttpClient) -> None:
    heartbeat = HeartbeatSender(make_task_heartbeat_fn_http(client))
    heartbeat.start()
    try:
        message, context, _, _ = pull_task_input(client)
        push_message(client, app(message, context), context)
    finally:
        heartbeat.stop()
    push_task_output(client, context, SubStatus.COMPLETED, "")


def _client(node: SuperNode, proof: ProtobufClientInterceptor) -> RuntimeHttpClient:
    return RuntimeHttpClient.from_server_address(str(node.runtime), True, None, [proof])
