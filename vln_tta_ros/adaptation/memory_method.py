"""The base class of adaptation methods that use the place memory."""

from typing import Any, NamedTuple

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.method import Method
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.policies.calibration import Calibration
from vln_tta_ros.policies.speaker.model import Speaker


class MemoryContext(NamedTuple):
    """The arguments that a `MemoryMethod` gets beyond those of a `Method`."""

    place_graph: PlaceGraph
    speaker: Speaker
    calibration: Calibration = Calibration()


class MemoryMethod(Method):
    """Base class of methods that use the place memory.

    It provides `self.place_graph`, a `PlaceGraph`, and `self.speaker`, the policy's `Speaker`.
    """

    def __init__(
        self, branches: Branches, settings: Any, seed: int, context: MemoryContext
    ) -> None:
        super().__init__(branches, settings, seed)
        self.place_graph = context.place_graph
        self.speaker = context.speaker
        self._calibration = context.calibration
