"""A fleet's plan: its method, its budget and its rounds. The server sends it to every client."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from vln_tta_ros.core.options import option

CENTRALISED, LOCAL, FEDVLN, PER_FEDAVG, FEDCP, PFEDNAVI = (
    "centralised", "local", "fedvln", "per-fedavg", "fedcp", "pfednavi"
)  # fmt: skip
_PERSONAL_PARTS: dict[str, dict[str, object]] = {
    CENTRALISED: {},
    LOCAL: {},
    "fedavg": {},
    FEDVLN: {},
    PER_FEDAVG: {},
    PFEDNAVI: {},
    FEDCP: {"split_head": True},
    "fedperfix": {"queries": False, "gate": 0.8},
    "fednasp-no-spm": {"queries": True, "gate": 0.5},  # where the modulator's gates start
    "fednasp": {"queries": True},
}
METHODS = tuple(_PERSONAL_PARTS)
_SMALL_FLEET = 10

FROM_SCRATCH: dict[str, object] = {
    "epochs": 6,
    "local_epochs": 1,
    "fraction": 0.05,
    "batch_size": 32,
    "learning_rate": 3e-3,
    "personal_rate": 3e-3,
    "anneal": True,
    "share_words": True,
}
"""What differs from the defaults when there is no policy to start from."""
METHOD_DEFAULTS: dict[str, dict[str, object]] = {
    method: {"keep_moments": False} for method in ("fedavg", "fednasp", "fednasp-no-spm")
}
"""What differs from the defaults for a method, where that was better on held-out routes."""


@dataclass(frozen=True)
class Plan:
    """The settings of federated learning."""

    method: str = option("fednasp", "How the fleet learns.", choices=METHODS)
    seed: int = option(0, "Seeds new weights, the choice of clients and the batches.", minimum=0)
    epochs: int = option(9, "Passes over each client's routes, in all rounds together.", minimum=1)
    local_epochs: int = option(3, "Passes in one round.", minimum=1)
    fraction: float = option(0.2, "Of the clients in a round, past ten.", minimum=0.001, maximum=1)
    batch_size: int = option(8, "Routes in a batch.", minimum=1)
    learning_rate: float = option(1e-4, "AdamW's rate for the backbone.", minimum=0)
    personal_rate: float = option(1e-3, "And for the adapters, gates and critic.", minimum=0)
    weight_decay: float = option(0.05, "AdamW's weight decay.", minimum=0)
    anneal: bool = option(False, "Warm the rates up, and lower them to zero on a cosine.")
    server_rate: float = option(2.0, "FedVLN's factor on the mean update.", minimum=0)
    share_words: bool = option(False, "Train and send the word embeddings. Robots never do.")
    bottleneck: int = option(0, "Of an adapter. 0: a third of the width, up to 256.", minimum=0)
    statistics: bool = option(False, "The modulator also reads the counts of candidates and steps.")
    smoothness: float = option(0.0, "Weight of the gates' change from step to step.", minimum=0)
    actor_critic: bool = option(False, "Add the actor-critic loss. It needs a simulator.")
    random_adapters: bool = option(False, "Adapters start at random, as the authors' do.")
    keep_moments: bool = option(True, "A client keeps AdamW's moments between its rounds.")
    quorum: int = option(2, "Updates without which a round is tried again.", minimum=1)
    deadline: float = option(1800.0, "Seconds that a round waits for its updates.", minimum=1)

    def personal_parts(self) -> dict[str, object]:
        parts = _PERSONAL_PARTS[self.method]
        sizes = {"bottleneck": self.bottleneck, "statistics": self.statistics}
        return parts | sizes if "queries" in parts else dict(parts)

    def groups(self, clients: int) -> int:
        """Return the number of rounds in which every client trains once."""
        return 1 if clients <= _SMALL_FLEET else min(round(1 / self.fraction), clients)

    def rounds(self, clients: int) -> int:
        return math.ceil(self.epochs / self.local_epochs) * self.groups(clients)

    def chosen(self, clients: Sequence[int], done: int) -> list[int]:
        """Return a round's clients. They rotate, so that all routes are seen equally often."""
        groups, order = self.groups(len(clients)), sorted(clients)
        cycle, group = divmod(done, groups)
        random.Random(f"{self.seed}/{cycle}").shuffle(order)
        return order[group::groups]
