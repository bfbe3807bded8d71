"""A whole federated run in a folder. It resumes after any round."""

import gc
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from sim_bridge.fleet import evaluation
from sim_bridge.fleet.client_data import SimulatedClientData
from sim_bridge.fleet.dataset import FleetDataset
from vln_tta_ros import __version__
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.protocols import Task
from vln_tta_ros.federated.app import client_app, server_app
from vln_tta_ros.federated.client import Client
from vln_tta_ros.federated.local_grid import LocalGrid
from vln_tta_ros.federated.plan import CENTRALISED, LOCAL, Plan
from vln_tta_ros.federated.server import Server
from vln_tta_ros.policies.folder import save_policy
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.storage import files
from vln_tta_ros.storage.provenance import code_stamp, refuse_other_code

_EVALUATIONS = 4
_log = logging.getLogger(__name__)


class Simulation:
    """Trains a simulated fleet, evaluates its clients, and writes the results."""

    def __init__(
        self,
        fleet_dataset: FleetDataset,
        base: Policy,
        plan: Plan,
        settings: Mapping[str, Any],
        out: Path,
    ) -> None:
        """`settings` are all else that decides the result."""
        self._fleet_dataset, self._base, self._out = fleet_dataset, base, out
        self._record = {**settings, "plan": asdict(plan), "inputs": dict(fleet_dataset.inputs)}
        self._code = code_stamp(type(base))
        self._clients = _by_client(fleet_dataset.taught.dataset.tasks, plan)
        self._asked = _by_client(fleet_dataset.asked.dataset.tasks, plan)
        self._plan = replace(plan, quorum=min(plan.quorum, len(self._clients)))
        self._rounds = plan.rounds(len(self._clients))
        self._records: dict[int, list[evaluation.Record]] = {}
        self._gates: dict[str, Any] = {}

    def run(self) -> dict[str, Any]:
        """Run or resume, and return the contents of metrics.json."""
        self._claim_folder()
        with files.exclusively(self._out, "another run is using it. Choose another --out."):
            if not (self._out / "metrics.json").exists():
                self._conclude(self._train())
        return dict(files.read_json(self._out / "metrics.json"))

    def _conclude(self, server: Server) -> None:
        records, results = self._records[self._rounds], dict[str, Any]()
        if len(records) < len(self._fleet_dataset.asked.dataset.tasks):
            raise InputError("Not every building was scored. The messages above say why.")
        if self._plan.method != LOCAL:
            save_policy(backbone := server.backbone(), self._out / "policy")
            if unseen := self._fleet_dataset.unseen:
                scored = evaluation.evaluate(backbone, unseen, unseen.dataset.tasks)
                results["val_unseen"] = evaluation.mean_scores([each["scores"] for each in scored])
        episodes = {"last": records}
        if self._record["policy"]:
            asked = self._fleet_dataset.asked
            episodes["untrained"] = evaluation.evaluate(self._base, asked, asked.dataset.tasks)
            results["untrained"] = evaluation.summarise(episodes["untrained"])
        files.write_json(self._out / "episodes.json", episodes, indent=None)
        curve = [files.read_json(path) for path in sorted((self._out / "exams").glob("*.json"))]
        seen = self._plan.local_epochs * sum(each["examples"] for each in server.history)
        results |= {"curve": curve, "rounds": server.history, "gates": self._gates}
        counts = {
            "episodes_seen": seen,
            "bytes_sent": sum(each["bytes"] for each in server.history),
            "parameters": sum(each.numel() for each in self._base.parameters()),
        }
        run = {"version": __version__, "code": self._code, **self._record}
        summary = evaluation.summarise(records) | counts | results | {"run": run}
        files.write_json(self._out / "metrics.json", summary)

    def _train(self) -> Server:
        task_set, every = self._fleet_dataset.taught, math.ceil(self._rounds / _EVALUATIONS)
        client_data = [
            SimulatedClientData(
                self._folder(name), task_set, tasks, partial(self._evaluate_client, name)
            )
            for name, tasks in self._clients.items()
        ]
        for data in client_data:
            data.demonstrations(self._base)
        server = Server(
            self._base, self._plan, self._out, self._rounds, lambda done: not done % every, False
        )
        client = Client(self._base, may_share_words=True)
        app = client_app(client, lambda message: client_data[message.metadata.dst_node_id])
        gc.freeze()  # or every collection walks all the routes
        try:
            LocalGrid(app, len(client_data)).serve(server_app(server))
        finally:
            gc.unfreeze()
        return server

    def _folder(self, client: str) -> Path:
        return self._out / "clients" / files.safe_name(client)

    def _evaluate_client(self, client: str, policy: Policy, done: int) -> None:
        """Score a client's policy directly. No score goes through the server."""
        asked, tasks = self._fleet_dataset.asked, self._asked.get(client, [])
        if done == self._rounds:
            save_policy(policy, self._folder(client) / "policy")
            if tasks and policy.personal is not None and not self._gates:
                self._gates = evaluation.gates_along(policy, asked, tasks[0])
        records = self._records.setdefault(done, [])
        records += evaluation.evaluate(policy, asked, tasks)
        if tasks and len(records) == len(asked.dataset.tasks):
            scores = evaluation.mean_scores([each["scores"] for each in records])
            files.write_json(self._out / "exams" / f"{done:06d}.json", {"round": done, **scores})
            _log.info("After round %d: SR %.1f, SPL %.1f", done, scores["sr"], scores["spl"])

    def _claim_folder(self) -> None:
        path = self._out / "run.json"
        earlier = files.read_json(path) if path.exists() else dict(self._record)
        earlier_code = earlier.pop("code", {})
        # An earlier release's plan lacks the newer settings, whose defaults do as it did.
        if earlier | {"plan": asdict(Plan()) | earlier["plan"]} != self._record:
            raise InputError(
                f"{path}: is of a run with other settings or data. Choose another --out."
            )
        refuse_other_code(path, earlier_code, self._code)
        if earlier_code != self._code and (self._out / "metrics.json").exists():
            raise InputError(f"{self._out}: holds another release's results. Choose another --out.")
        if not path.exists() and self._out.exists() and any(self._out.iterdir()):
            raise InputError(f"{self._out}: holds other files. Choose another --out.")
        self._out.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            files.write_json(path, {**self._record, "code": self._code})
        (self._out / "exams").mkdir(exist_ok=True)


def _by_client(tasks: Sequence[Task], plan: Plan) -> dict[str, list[Task]]:
    found: dict[str, list[Task]] = {}
    for task in tasks:
        found.setdefault("all" if plan.method == CENTRALISED else task.building, []).append(task)
    return dict(sorted(found.items()))
