"""The server's rounds. It sees updates and counts, and nothing else of a building."""

import logging
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from flwr.app import Message
from flwr.serverapp import Grid

from vln_tta_ros.core.errors import InputError, RunError
from vln_tta_ros.federated import wire
from vln_tta_ros.federated.averaging import Average
from vln_tta_ros.federated.client import FleetInfo, Update
from vln_tta_ros.federated.local_training import RoundProgress
from vln_tta_ros.federated.model import FederatedModel, Tensors, fingerprint, snapshot
from vln_tta_ros.federated.plan import FEDVLN, Plan
from vln_tta_ros.policies.folder import check_tensors
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.policies.tensors import to_arrays, to_tensors
from vln_tta_ros.storage.fleet import checkpoints

_POLL = 0.5
_log = logging.getLogger(__name__)


class Server:
    """Runs the rounds. Each is saved to `folder`, and a new server continues from there."""

    def __init__(
        self,
        base: Policy,
        plan: Plan,
        folder: Path,
        rounds: int,
        delivers: Callable[[int], bool] = lambda done: True,
        patient: bool = True,
    ) -> None:
        """`delivers` says after which rounds the clients get the backbone to use.

        A patient server waits for its quorum. In a simulation, nothing would ever change.
        """
        self._model, self._plan, self._folder = FederatedModel(base, plan), plan, folder
        self._rounds, self._delivers, self._patient = rounds, delivers, patient
        self._fingerprint, self._encoder = fingerprint(base), base.config.view_encoder
        self.shared: Tensors = {k: v.cpu() for k, v in snapshot(self._model.shared).items()}
        self.history: list[checkpoints.Round] = []
        self._examples: dict[int, int] = {}
        self._said = ""
        if stored := checkpoints.read_progress(folder, self._fingerprint, plan.method):
            check_tensors(folder, shared := to_tensors(stored.backbone), self.shared)
            self.shared, self.history = shared, stored.history
            _log.info("Resuming after round %d", len(self.history))

    def backbone(self) -> Policy:
        return self._model.shared_policy(self.shared)

    def run(self, grid: Grid, first_clients: int = 0) -> None:
        """Run the remaining rounds. It first waits for `first_clients`, so none starts alone."""
        quorum = self._plan.quorum
        self._gather(grid, first_clients)
        while len(self.history) < self._rounds:
            ready = self._await(grid, quorum)
            if not self._round(grid, self._plan.chosen(ready, len(self.history))):
                if not self._patient:
                    raise RunError("A round had too few updates. The messages above say why.")
                self._examples.clear()
                time.sleep(_POLL)
            elif len(self.history) < self._rounds and self._delivers(len(self.history)):
                self._deliver(grid)
        self._deliver(grid)

    def _gather(self, grid: Grid, clients: int) -> None:
        ends = time.monotonic() + self._plan.deadline
        if len(list(grid.get_node_ids())) < clients:
            _log.info("Waiting for %d clients, for up to %g s.", clients, self._plan.deadline)
        while len(list(grid.get_node_ids())) < clients and time.monotonic() < ends:
            time.sleep(_POLL)

    def _await(self, grid: Grid, needed: int) -> list[int]:
        """Wait until enough connected clients have routes, and return them."""
        while True:
            online = set(grid.get_node_ids())
            # Those without routes are asked again, as someone may be teaching them.
            unknown = [node for node in online if not self._examples.get(node)]
            for node, update, _ in self._ask(grid, wire.COUNT, unknown, {}):
                self._examples[node] = update.examples
            ready = [node for node in online if self._examples.get(node, 0) > 0]
            if len(ready) >= needed:
                return ready
            text = f"{len(ready)} of the {needed} clients that a round needs have routes to learn."
            if not self._patient:
                raise RunError(text)
            if text != self._said:
                _log.info("Waiting: %s", text)
            self._said = text
            time.sleep(_POLL * (10 if unknown else 1))

    def _round(self, grid: Grid, chosen: Collection[int]) -> bool:
        average, received, number = Average(self.shared), 0, len(self.history) + 1
        if self._patient:
            _log.info("Round %d begins, with %d clients.", number, len(chosen))
        for node, update, size in self._ask(grid, wire.TRAIN, chosen, self.shared):
            received += size
            try:
                average.add(update)
            except InputError as error:
                self._leave_out(node, str(error))
        if average.clients < min(self._plan.quorum, len(chosen)):
            _log.warning("Round %d has %d updates, and is tried again.", number, average.clients)
            return False
        self.shared = average.applied(self._plan.server_rate if self._plan.method == FEDVLN else 1)
        record = average.record() | {"left_out": len(chosen) - average.clients, "bytes": received}
        self.history.append({"round": number, **record})
        progress = checkpoints.Progress(to_arrays(self.shared), self.history)
        checkpoints.write_progress(self._folder, self._fingerprint, self._plan.method, progress)
        _log.info(
            "Round %d of %d: %d of %d clients, %d routes, loss %.3f",
            *(number, self._rounds, average.clients, len(chosen), average.examples, record["loss"]),
        )
        return True

    def _deliver(self, grid: Grid) -> None:
        for _ in self._ask(grid, wire.DELIVER, list(grid.get_node_ids()), self.shared):
            pass

    def _ask(
        self, grid: Grid, kind: str, nodes: Collection[int], shared: Tensors
    ) -> Iterator[tuple[int, Update, int]]:
        """Send a request, and yield each reply that comes in time, with its node and its bytes."""
        round_progress, deadline = (
            RoundProgress(len(self.history), self._rounds),
            self._plan.deadline,
        )
        content = wire.request(
            FleetInfo(self._plan, self._fingerprint, self._encoder, round_progress), shared
        )
        pending = {
            sent: node
            for node in sorted(nodes)
            for sent in grid.push_messages([Message(content, node, kind, ttl=deadline)])
        }
        ends = time.monotonic() + deadline
        while pending:
            for sent, node in list(pending.items()):
                for reply in grid.pull_messages([sent]):
                    del pending[sent]
                    if (update := self._read(node, reply)) is not None:
                        yield node, update, wire.size(reply.content)
            online, late = set(grid.get_node_ids()), time.monotonic() > ends
            for sent, node in list(pending.items()):
                if late or node not in online:
                    self._leave_out(pending.pop(sent), "It is late." if late else "It dropped out.")
            if pending:
                time.sleep(_POLL)

    def _read(self, node: int, reply: Message) -> Update | None:
        try:
            if not reply.has_error():
                return wire.read_answer(reply.content)
            self._leave_out(node, wire.REASONS.get(reply.error.code, "It dropped out, or is late."))
        except InputError as error:
            self._leave_out(node, str(error))
        return None

    def _leave_out(self, node: int, reason: str) -> None:
        _log.warning("Round %d leaves out node %d. %s", len(self.history) + 1, node, reason)
