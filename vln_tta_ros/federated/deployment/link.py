"""Flower's SuperLink in this process, with only its fleet API open.

The same port would carry the control API, which has no authentication and takes code to run.
"""

import logging
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from flwr.common.constant import NOOP_ACCOUNT_NAME, NOOP_FLWR_AID, SUPERLINK_NODE_ID
from flwr.server.superlink.linkstate import LinkState
from flwr.serverapp import ServerApp
from flwr.supercore.heartbeat import HeartbeatSender
from flwr.supercore.primitives.asymmetric import public_key_to_bytes
from flwr.superlink.main import create_app
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.federated.app import run_server_app
from vln_tta_ros.federated.deployment import keys
from vln_tta_ros.federated.deployment.address import Address
from vln_tta_ros.federated.deployment.link_grid import LinkGrid

_FLEET_API = "/v1/fleet/"
_log = logging.getLogger(__name__)


def serve(app: ServerApp, address: Address, key_folder: Path | None) -> None:
    """Run a server app to its end. With keys it uses TLS, and admits only registered robots."""
    logging.getLogger("flwr").setLevel(logging.ERROR)
    link = create_app()  # without a config it starts no executor of apps
    link.state.enable_supernode_auth = key_folder is not None
    states = link.state.linkstate_factory
    _admit_restarted_nodes(state := states.state())
    for name, key in keys.registered_robots(key_folder).items() if key_folder else ():
        try:
            node = state.create_node(NOOP_FLWR_AID, NOOP_ACCOUNT_NAME, public_key_to_bytes(key), 0)
        except ValueError as error:
            raise InputError(f"Robot {name} has another's key. Make it its own.") from error
        _log.info("Robot %s is node %d.", name, node)
    grid = LinkGrid(states)
    heartbeat = HeartbeatSender(grid.keep_alive)
    with _listening(_fleet_api_only(link), address, key_folder):
        heartbeat.start()
        try:
            run_server_app(app, grid, SUPERLINK_NODE_ID)
        finally:
            heartbeat.stop()


def _fleet_api_only(link: ASGIApp) -> ASGIApp:
    async def filter_requests(scope: Scope, receive: Receive, send: Send) -> None:
        is_open = scope["path"].startswith(_FLEET_API)
        await (link if is_open else PlainTextResponse("Closed.", 404))(scope, receive, send)

    return filter_requests


def _admit_restarted_nodes(state: LinkState) -> None:
    """Let a killed node reconnect at once. Flower would refuse it for a minute."""
    activate = state.activate_node

    def activate_again(node_id: int, heartbeat_interval: float) -> bool:
        state.deactivate_node(node_id)
        return activate(node_id, heartbeat_interval)

    state.activate_node = activate_again  # type: ignore[method-assign]


@contextmanager
def _listening(app: ASGIApp, address: Address, key_folder: Path | None) -> Iterator[None]:
    names = keys.CERTIFICATE, keys.SERVER_KEY
    certificate, key = (key_folder and keys.key_file(key_folder, name) for name in names)
    config = uvicorn.Config(
        app, ssl_certfile=certificate, ssl_keyfile=key, lifespan="off", ws="none",
        log_config=None, access_log=False, timeout_graceful_shutdown=5,
    )  # fmt: skip
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        config.load()
        listener = socket.create_server(address, family=family)
    except ssl.SSLError as error:
        raise InputError(f"{key_folder}: its keys cannot be used ({error}). Make new.") from error
    except OSError as error:
        raise RunError(f"{address}: {error.strerror}. Choose another --address.") from error
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    _log.info("Serving on %s%s.", address, ", with TLS" if key_folder else "")
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
        listener.close()
