"""How long the navigator waits for its body."""

from vln_tta_ros.core.decision import BodyRequest
from vln_tta_ros.navigator.settings import NavigatorSettings

# These outlast the pilot's own limits, whose message says more than a timeout does.
_SPARE_SECONDS = 300.0
_SECONDS_PER_HOP = 60.0
_SECONDS_PER_METRE = 40.0
_SECONDS_TO_DOCK = 3600.0  # only the body knows how far away its dock is


def answer_seconds(settings: NavigatorSettings, request: BodyRequest) -> float:
    """Return how long the body may take to answer. A timeout that the user has set always holds."""
    if request.waypoint is None:
        return settings.look_timeout
    if settings.move_timeout:
        return settings.move_timeout
    decision = request.waypoint.decision
    seconds = _SPARE_SECONDS + _SECONDS_PER_HOP * len(decision.route)
    seconds += _SECONDS_PER_METRE * request.metres
    return seconds + _SECONDS_TO_DOCK if decision.dock else seconds
