"""The adapter's settings."""

from dataclasses import dataclass

from vln_tta_ros.adaptation.settings import SharedSettings
from vln_tta_ros.core.options import option


@dataclass(frozen=True)
class AdapterSettings(SharedSettings):
    """The parameters of the adapter node."""

    commit_every: int = option(20, "Episodes between commits of the adapter's state.", minimum=1)
    publish_every: int = option(1, "Updates between writes of the weights.", minimum=1)
    study_share: float = option(
        0.5,
        "The share of the idle time that it may spend on study. 0 is off.",
        minimum=0,
        maximum=1,
    )
    gpu_share: float = option(
        1.0, "The share of the GPU's memory that it may take.", minimum=0.01, maximum=1
    )
