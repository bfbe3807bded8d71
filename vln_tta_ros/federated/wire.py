"""The messages between the server and the clients, as Flower records."""

import logging
from dataclasses import asdict

import numpy as np
import safetensors.numpy
from flwr.app import Array, ArrayRecord, ConfigRecord, MetricRecord, RecordDict
from torch import Tensor

from vln_tta_ros.core import options
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.federated.client import FleetInfo, IncompatibleClientError, Update
from vln_tta_ros.federated.local_training import RoundProgress
from vln_tta_ros.federated.model import Tensors
from vln_tta_ros.federated.plan import Plan
from vln_tta_ros.policies.tensors import to_arrays, to_tensors

PROTOCOL = 1
_PACKED = "safetensors"
COUNT, TRAIN, DELIVER = "query", "train", "evaluate"
"""Flower's types of message: for a count of routes, for an update, and to hand a backbone over."""

INCOMPATIBLE, FAILED = 100, 101
REASONS = {
    INCOMPATIBLE: "Its policy, encoder or release does not fit the fleet.",
    FAILED: "It failed or was busy. Its own log says which.",
}
"""An error's own text could quote an instruction, so only these leave a client."""

logging.getLogger("flwr").propagate = False  # it has a handler of its own


def request(fleet_info: FleetInfo, shared: Tensors) -> RecordDict:
    fleet = {
        "protocol": PROTOCOL,
        "fingerprint": fleet_info.fingerprint,
        "encoder": fleet_info.encoder,
    }
    return RecordDict(
        {
            "fleet": ConfigRecord({**fleet, **fleet_info.round_progress._asdict()}),  # type: ignore[dict-item]
            "plan": ConfigRecord(asdict(fleet_info.plan)),
            "backbone": _pack(shared),
        }
    )


def read_request(content: RecordDict) -> tuple[FleetInfo, Tensors]:
    fleet = content.config_records["fleet"]
    if fleet.get("protocol") != PROTOCOL:
        raise IncompatibleClientError(
            "The server runs another release of vln_tta_ros. Install the same on both."
        )
    plan = options.build(Plan, dict(content.config_records["plan"]))
    round_progress = RoundProgress(int(str(fleet["done"])), int(str(fleet["rounds"])))
    fleet_info = FleetInfo(plan, str(fleet["fingerprint"]), str(fleet["encoder"]), round_progress)
    return fleet_info, _unpack(content.array_records["backbone"])


def answer(update: Update) -> RecordDict:
    metrics = MetricRecord({"examples": update.examples, "loss": update.loss})
    return RecordDict({"metrics": metrics, "update": _pack(update.changes)})


def read_answer(content: RecordDict) -> Update:
    try:
        metrics, changes = content.metric_records["metrics"], content.array_records["update"]
        return Update(_unpack(changes), int(str(metrics["examples"])), float(str(metrics["loss"])))
    except Exception as error:  # foreign bytes fail in many ways
        raise InputError(f"Its answer cannot be read ({error!r}).") from error


def size(content: RecordDict) -> int:
    """The bytes of its tensors."""
    return sum(record.count_bytes() for record in content.array_records.values())


def _pack(tensors: Tensors) -> ArrayRecord:
    # As one array, since Flower makes two signed requests for each on every hop.
    if not tensors:
        return ArrayRecord()
    data = safetensors.numpy.save(dict(to_arrays(tensors)))
    return ArrayRecord({_PACKED: Array(np.frombuffer(data, np.uint8))})


def _unpack(record: ArrayRecord) -> dict[str, Tensor]:
    return to_tensors(safetensors.numpy.load(record[_PACKED].numpy().tobytes())) if record else {}
