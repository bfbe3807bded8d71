"""Flower's grid in one process. Its own simulation needs Ray, which contacts outside hosts."""

import itertools
from collections.abc import Iterable
from typing import NoReturn

from flwr.app import Context, Message, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp
from flwr.supercore.run import Run

from vln_tta_ros.federated.app import run_server_app

_RUN = 1


class LocalGrid(Grid):
    """Runs clients in this process, as nodes numbered from 0.

    A node runs only when its reply is pulled, so only one reply is in memory at a time.
    """

    def __init__(self, app: ClientApp, nodes: int) -> None:
        self._app, self._nodes, self._run = app, nodes, Run.create_empty(_RUN)
        self._waiting: dict[str, Message] = {}
        self._numbers = itertools.count()

    def serve(self, app: ServerApp) -> None:
        run_server_app(app, self, own_node=self._nodes)

    def set_run(self, run: Run) -> None:
        self._run = run

    @property
    def run(self) -> Run:
        return self._run

    def create_message(self, *_: object, **__: object) -> NoReturn:
        raise NotImplementedError("Flower has replaced this with Message's own constructor.")

    def get_node_ids(self) -> Iterable[int]:
        return range(self._nodes)

    def push_messages(self, messages: Iterable[Message]) -> Iterable[str]:
        pushed = {str(next(self._numbers)): message for message in messages}
        self._waiting |= pushed
        return list(pushed)

    def pull_messages(self, message_ids: Iterable[str]) -> Iterable[Message]:
        for message in map(self._waiting.pop, message_ids):
            yield self._app(
                message, Context(_RUN, message.metadata.dst_node_id, {}, RecordDict(), {})
            )

    def send_and_receive(
        self, messages: Iterable[Message], *, timeout: float | None = None
    ) -> Iterable[Message]:
        return self.pull_messages(self.push_messages(messages))
