"""Reading bags of format 1, whose messages lack the fields that format 2 added."""

from collections.abc import Sequence
from typing import Any

_BETWEEN_PLACES = " (in passing)"  # format 1 marked such a spot by the end of its id


def add_fields_of_format_2(episode: Any, steps: Sequence[Any]) -> None:
    """Add the newer fields to an Episode message and its Step messages, in memory."""
    episode.error_code = 0  # `Episode` derives it from the ending
    episode.kind = "route"  # format 1 recorded only what the policy drove
    episode.building = ""
    episode.part = 0
    for step in steps:
        step.proposed.dock = False
        step.proposed.turn = False
        step.proposed.undock = False
        for each in (step.observation, *step.observation.candidates, *step.proposed.route):
            each.between_places = each.place.endswith(_BETWEEN_PLACES)
