"""FedNASP's Table 1, as we read it: which of a policy's modules gain from being local."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from sim_bridge.fleet import evaluation
from sim_bridge.fleet.client_data import SimulatedClientData
from sim_bridge.fleet.dataset import FleetDataset
from vln_tta_ros.federated.local_training import LocalTraining, RoundProgress
from vln_tta_ros.federated.model import FederatedModel
from vln_tta_ros.federated.plan import LOCAL, Plan
from vln_tta_ros.policies.folder import load_policy
from vln_tta_ros.policies.policy import Policy
from vln_tta_ros.storage import files

_EPOCHS = 3
_CROSS = ("text_attention.", "visual_attention.", "c_layer.", "attention_layer.")


def module_of(policy: Policy) -> dict[str, str]:
    """Return language, cross or visual for each parameter."""
    text = set(policy.parameter_groups()["text"])
    return {
        name: "language"
        if name in text
        else "cross"
        if any(p in name for p in _CROSS)
        else "visual"
        for name, _ in policy.named_parameters()
    }


def score_local_modules(
    fleet: FleetDataset,
    plan: Plan,
    runs: tuple[Path, Path],
    modules: Collection[str],
    device: Any,
) -> dict[str, Any]:
    """Score clients that take `modules` from a `local` run, and the rest from a `fedavg` run.

    `runs` are those of `fedavg` and `local`. Each client then trains everything for three epochs.
    """
    shared = load_policy(runs[0] / "policy").to(device)
    plan = replace(plan, method=LOCAL, epochs=_EPOCHS, local_epochs=_EPOCHS)
    taken = [name for name, module in module_of(shared).items() if module in modules]
    records = []
    for building in sorted({task.building for task in fleet.asked.dataset.tasks}):
        model = FederatedModel(shared, plan)
        own = load_policy(runs[1] / "clients" / files.safe_name(building) / "policy").state_dict()
        model.policy.load_state_dict({name: own[name] for name in taken}, strict=False)
        taught, asked = (
            [task for task in each.dataset.tasks if task.building == building]
            for each in (fleet.taught, fleet.asked)
        )
        data = SimulatedClientData(Path(), fleet.taught, taught, lambda *_: None)
        training = LocalTraining(model, {}, data.environment)
        training.run(data.demonstrations(model.policy), RoundProgress(0, 1), data.pause)
        records += evaluation.evaluate(model.policy.eval(), fleet.asked, asked)
    return evaluation.summarise(records)
