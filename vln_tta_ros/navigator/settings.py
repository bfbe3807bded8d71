"""The navigator's settings."""

from dataclasses import dataclass

from vln_tta_ros.adaptation.settings import SharedSettings
from vln_tta_ros.core.options import option


@dataclass(frozen=True)
class NavigatorSettings(SharedSettings):
    """The parameters of the navigator node."""

    robot_name: str = option("", "Opens each episode id. Empty means the namespace, or 'robot'.")
    encoder: str = option(
        "",
        "The view encoder. Empty means the policy's default; none, that the body sends features.",
    )
    encoder_weights: str = option("", "A folder or a hub name. Empty means the encoder's default.")
    encoder_phrases: str = option("", "A text file of phrases to add to the caption bank.")
    encoder_precision: str = option(
        "auto", "SigLIP's. auto is int8 on a CPU, and half on a GPU.", choices=("auto", "float32")
    )
    policy_precision: str = option(
        "float32", "auto is int8 on a CPU, and half on a GPU.", choices=("auto", "float32")
    )
    approximate: bool = option(False, "A quicker ViT, whose features are not quite the exact ones.")
    autostart: bool = option(True, "Configure and activate without a lifecycle manager.")
    lockstep: bool = option(False, "Wait for the adapter after each episode, as benchmarks do.")
    benchmark: bool = option(False, "Follow every text to its end, and refuse or ask nothing.")
    adapter_timeout: float = option(120.0, "Seconds for the adapter to appear.", minimum=0)
    look_timeout: float = option(10.0, "Seconds for the first observation to come.", minimum=0)
    move_timeout: float = option(
        0.0, "Seconds for the body to answer a waypoint. 0 follows the route's length.", minimum=0
    )
    ring_headings: int = option(
        0, "Without a body, choose among this many headings. 0 is off.", minimum=0, maximum=72
    )
    ring_distance: float = option(2.0, "Metres to an unchecked waypoint.", minimum=0.1)
    base_frame: str = option("base_link", "The frame of an unchecked waypoint.")
    sort_requests: bool = option(True, "False follows any text as a route, as benchmarks do.")
    least_confidence: float = option(
        0.0, "Below this, it offers choices and does not move.", minimum=0, maximum=1
    )
    journal_cap_mb: float = option(2000.0, "Megabytes that the journal may fill.", minimum=0)
    pictures_mb: float = option(
        300.0, "Megabytes for a building's pictures of sightings. 0 keeps none.", minimum=0
    )
