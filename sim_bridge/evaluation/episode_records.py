"""`episodes.json`: a record of how each episode went, and of what the methods did in it."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from sim_bridge.simulator.body import EpisodeLog
from vln_tta_ros.core.decision import Waypoint

EPISODES_FILE = "episodes.json"
Record = dict[str, Any]


def episode_records(
    logs: Sequence[EpisodeLog], scores: Mapping[str, Mapping[str, float]]
) -> list[Record]:
    """Return the records in running order. `scores` has the episodes with a goal, by their ids."""
    records = []
    for log in logs:
        task, own = log.task, scores.get(log.task.id, {})
        decisions = [waypoint for _, waypoint in log.decisions]
        records.append(
            {
                "instr_id": task.id,
                "building": task.building,
                "instruction": task.instruction.text,
                "success": bool(own["sr"]) if own else None,
                "scores": own,
                "decisions": len(decisions),
                "entropy": _mean([_entropy(each) for each in decisions]),
                "gate": _mean([each.auxiliary_used for each in decisions]),
                "loss": {name: _mean([loss]) for name, loss in log.losses.items()},
                "weights_version": decisions[-1].weights_version if decisions else 0,
            }
        )
    return numbered_in_order(records)


def numbered_in_order(records: Sequence[Record]) -> list[Record]:
    """Number the records from 1, in the whole run and in each building."""
    numbered, visits = [], Counter[str]()
    for number, record in enumerate(records, 1):
        visits[building := record["building"]] += 1
        numbered.append(record | {"number": number, "number_in_building": visits[building]})
    return numbered


def _entropy(waypoint: Waypoint) -> float:
    return -sum(each * math.log(each) for each in waypoint.probabilities if each > 0)


def _mean(values: Sequence[float]) -> float | None:
    """Return None where JSON has no number for it."""
    if not values or not all(map(math.isfinite, values)):
        return None
    return float(f"{fmean(values):.5g}")
