"""How far and how long an episode and each of its goals may go."""

from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.pilot.settings import PilotSettings

DETOUR = 3
"""How many times its planned length a goal may drive."""
_METRES_OF_A_HOP = 5.0  # a longer way between two places counts as several
# What an episode may use beyond its longest planned route, unless the user has set a limit.
_SPARE_MOVES = 40
_SPARE_METRES = 100.0
_SPARE_SECONDS = 1800.0


class Limits:
    """One episode's limits. Those that the user has not set grow with its longest planned route.

    They do not grow with the sum of its routes, so a policy that loops still comes to an end.
    """

    def __init__(self, settings: PilotSettings) -> None:
        self._settings = settings
        self._hops = 0
        self._metres = 0.0

    def plan(self, hops: int, metres: float) -> None:
        """Allow for a route over so many places."""
        self._hops = max(self._hops, hops)
        self._metres = max(self._metres, metres)

    def seconds_for(self, hops: int, metres: float) -> float:
        """Return how long a goal may take."""
        return self._settings.goal_timeout * max(hops, metres / _METRES_OF_A_HOP)

    def check_moves(self, moves: int) -> None:
        """Raise `Cancelled` if the episode may not send that many goals."""
        most = self._settings.most_moves or _SPARE_MOVES + 2 * self._hops
        if moves > most:
            raise _reached(f"{most} goals (most_moves)")

    def check(self, metres: float, seconds: float) -> None:
        """Raise `Cancelled` if the episode has driven too far, or for too long."""
        most_metres = self._settings.most_metres or _SPARE_METRES + DETOUR * self._metres
        if metres > most_metres:
            raise _reached(f"{most_metres:g} m (most_metres)")
        planned_seconds = self.seconds_for(self._hops, self._metres)
        most_seconds = self._settings.most_seconds or _SPARE_SECONDS + planned_seconds
        if seconds > most_seconds:
            raise _reached(f"{most_seconds:g} s (most_seconds)")


def _reached(limit: str) -> Cancelled:
    return Cancelled(f"The episode has used its {limit}.", Code.LIMIT_REACHED)
