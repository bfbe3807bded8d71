"""A policy's calibration.json, which turns the evidence of an episode into a probability."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from scipy.special import expit

from vln_tta_ros.core.decision import Waypoint
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.policies.config import CALIBRATION_FILE
from vln_tta_ros.storage import files

FORMAT_VERSION = 1
POLICY, ROUTE, GOAL = "policy", "route", "goal"
"""What chose the end: the policy step by step, recall of a route, or the search for a goal."""
EVIDENCE = 3
_LEAST = 1e-4


@dataclass(frozen=True)
class Calibration:
    """A logistic regression for each way of choosing: a weight for each number, and a bias.

    Without one, the first number of the evidence is taken as the log-odds.
    """

    weights: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def confidence(self, kind: str, evidence: Sequence[float]) -> float:
        *weights, bias = self.weights.get(kind, (1.0, 0.0, 0.0, 0.0))
        return float(expit(bias + sum(w * e for w, e in zip(weights, evidence, strict=True))))

    def of_policy(self, waypoints: Sequence[Waypoint]) -> float:
        """Return the confidence of an episode that the policy drove, from its decisions."""
        return self.confidence(POLICY, policy_evidence(waypoints)) if waypoints else 0.0


def policy_evidence(waypoints: Sequence[Waypoint]) -> list[float]:
    chosen = [w.probabilities[w.actions.index(w.decision.action)] for w in waypoints]
    logs = [math.log(max(each, _LEAST)) for each in chosen]
    return [log_odds(math.exp(fmean(logs))), logs[-1], math.log(len(logs))]


def log_odds(share: float) -> float:
    return math.log(max(share, _LEAST) / max(1 - share, _LEAST))


def read_calibration(folder: Path) -> Calibration:
    if not (path := folder / CALIBRATION_FILE).exists():
        return Calibration()
    stored = files.read_versioned_json(path, FORMAT_VERSION)
    try:
        weights = {kind: list(map(float, own)) for kind, own in stored["weights"].items()}
        if any(len(own) != EVIDENCE + 1 or not math.isfinite(sum(own)) for own in weights.values()):
            raise ValueError(f"each kind needs {EVIDENCE + 1} finite weights")
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: damaged ({error!r}). Copy the policy again.") from error
    return Calibration(weights)


def write_calibration(folder: Path, calibration: Calibration, **notes: object) -> None:
    stored = {"format_version": FORMAT_VERSION, "weights": calibration.weights, **notes}
    files.write_json(folder / CALIBRATION_FILE, stored)
