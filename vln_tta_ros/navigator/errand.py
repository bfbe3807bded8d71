"""What the steps of one request share: how it was asked, and where it began."""

import logging
import math
from dataclasses import dataclass

from vln_tta_ros.core.decision import Waypoint
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError, describe_error
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.language.plan import BACK, HOME
from vln_tta_ros.memory.building import Building

_MOVED_M = 0.5  # from here on, 'go back' means this request's start
_log = logging.getLogger(__name__)


@dataclass
class Errand:
    """One request while it runs."""

    may_ask: bool = False
    """Whether the client can choose between places that fit equally well."""
    place: str = ""
    """The id of the place that the client has chosen."""
    instruction: Instruction | None = None
    """Holds a client's token ids and limits, which count for a request of one step."""
    is_benchmark: bool = False
    """A benchmark scores every episode, so nothing is refused or asked."""
    spares_battery: bool = False
    """Whether a low battery ends it, as it does a tour or a patrol."""
    start: PlaceMatch | None = None
    """Where the robot stood at the first move."""
    has_been_sent: bool = False
    """Whether an earlier step has sent the robot somewhere."""
    departures: int = 0
    """How often the robot has set off from where it stood."""

    def note_move(self, building: Building, here: Observation, waypoint: Waypoint) -> None:
        """Store the request's start as 'back' when the robot first leaves it.

        That happens before the move, so that 'go back' also undoes a drive that was stopped.
        """
        if waypoint.decision.undock:  # Nav2 cannot drive back onto the dock, only to its front
            return
        x, y, _ = here.pose.position
        if self.start is None:
            self.start = PlaceMatch("" if here.between_places else here.place, x, y, here.pose.yaw)
        is_leaving = math.dist((x, y), waypoint.pose.position[:2]) >= _MOVED_M
        if not is_leaving and not waypoint.decision.dock:
            return
        self.departures += 1
        if self.departures > 1 or self.is_benchmark or waypoint.unchecked:
            return
        try:
            with building.edit() as edit:
                edit.names.noted[BACK] = self.start
                edit.names.noted.setdefault(HOME, self.start)
        except (InputError, OSError) as error:
            _log.warning("The way back is not noted. %s", describe_error(error))
