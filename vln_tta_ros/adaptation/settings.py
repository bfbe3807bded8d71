"""The settings that the navigator and the adapter share."""

from dataclasses import dataclass

from vln_tta_ros.core.options import option

NO_POLICY = "none"
DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class SharedSettings:
    """The settings that both the navigator and the adapter have."""

    policy: str = option("", "A folder, a name, or none. Empty is none; in a benchmark, demo.")
    adapt: str = option("eam", "The adaptation methods, joined by +; or none; or auto, the best.")
    state_dir: str = option("", "Holds journal and weights. Empty means $ROS_HOME/vln_tta.")
    device: str = option("auto", "Where the networks run.", choices=DEVICES)
    threads: int = option(1, "CPU threads for torch.", minimum=1)
    light: bool = option(False, "Adapt only the last cross layer and the heads, on a shared trunk.")
    seed: int = option(0, "Seeds the method's random choices.", minimum=0)

    @property
    def has_policy(self) -> bool:
        """Whether described routes can be followed."""
        return self.policy != NO_POLICY
