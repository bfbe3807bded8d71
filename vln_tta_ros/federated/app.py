"""The Flower app. A real fleet and a simulated one run the same two halves."""

import logging
from collections.abc import Callable

from flwr.app import Context, Error, Message, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp
from flwr.supercore.task_identity import TaskIdentity

from vln_tta_ros.core.errors import VlnTtaError, describe_error
from vln_tta_ros.federated import wire
from vln_tta_ros.federated.client import Client, ClientData, IncompatibleClientError, Update
from vln_tta_ros.federated.server import Server

_log = logging.getLogger(__name__)


def server_app(server: Server, first_clients: int = 0) -> ServerApp:
    app = ServerApp()

    @app.main()
    def main(grid: Grid, context: Context) -> None:
        server.run(grid, first_clients)

    return app


def run_server_app(app: ServerApp, grid: Grid, own_node: int) -> None:
    run_id = grid.run.run_id
    TaskIdentity.run_id, TaskIdentity.task_id, TaskIdentity.node_id = run_id, run_id, own_node
    app(grid, Context(run_id, own_node, {}, RecordDict(), {}))


def client_app(
    client: Client,
    data_of: Callable[[Message], ClientData],
    on_incompatible: Callable[[IncompatibleClientError], None] = lambda error: _log.error(
        "%s", error
    ),
) -> ClientApp:
    def act(message: Message) -> Update:
        data, (fleet_info, shared) = data_of(message), wire.read_request(message.content)
        if message.metadata.message_type == wire.COUNT:
            return Update({}, client.count(data, fleet_info), 0.0)
        if message.metadata.message_type == wire.TRAIN:
            return client.train(data, fleet_info, shared)
        client.receive(data, fleet_info, shared)
        return Update({}, 0, 0.0)

    def answer(message: Message, context: Context) -> Message:
        code = wire.FAILED
        try:
            return Message(wire.answer(act(message)), reply_to=message)
        except IncompatibleClientError as error:
            code = wire.INCOMPATIBLE
            on_incompatible(error)
        except (VlnTtaError, OSError) as error:
            _log.warning("This round is missed. %s", describe_error(error))
        except Exception:  # Flower would send its text to the server
            _log.exception("This round is missed.")
        return Message(Error(code, wire.REASONS[code]), reply_to=message)

    app = ClientApp()
    for register in (app.query, app.train, app.evaluate):
        register()(answer)
    return app
