"""The methods that an `adapt` setting names, such as `eam` or `eam+other`, acting as one."""

from collections.abc import Mapping, Sequence

from torch import Tensor

from vln_tta_ros.adaptation.branches import Branches
from vln_tta_ros.adaptation.method import Combined, Method, Moment
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import Situation
from vln_tta_ros.core.episode import Episode, Instruction
from vln_tta_ros.core.plugins import find_class

_METHODS = {
    "none": "vln_tta_ros.adaptation.method:Method",
    "eam": "vln_tta_ros.adaptation.eam:Eam",
}


def method_classes(adapt: str) -> dict[str, type[Method]]:
    names = (name.strip() for name in adapt.split("+"))
    return {name: find_class("method", name, _METHODS, "vln_tta_ros.methods") for name in names}


def built_in_methods() -> str:
    return "+".join(_METHODS)


class Stack:
    """Every method gets every hook. Where only one can answer, the first that does wins."""

    def __init__(
        self, adapt: str, branches: Branches, values: Mapping[str, object], seed: int
    ) -> None:
        self.methods = {
            name: kind(branches, options.build(kind.Settings, values, f"{name}."), seed)
            for name, kind in method_classes(adapt).items()
        }
        self.uses_auxiliary = any(method.uses_auxiliary for method in self.methods.values())

    def combine(self, frozen: Tensor, auxiliary: Tensor) -> Combined:
        answers = (method.combine(frozen, auxiliary) for method in self.methods.values())
        return next((a for a in answers if a.logits is not frozen), Combined(frozen, False))

    def propose(self, instruction: Instruction, situation: Situation) -> Sequence[str] | None:
        routes = (method.propose(instruction, situation) for method in self.methods.values())
        return next((route for route in routes if route is not None), None)

    def after_step(self, moment: Moment) -> None:
        for method in self.methods.values():
            method.after_step(moment)

    def after_episode(self, episode: Episode, journal: Mapping[str, Episode]) -> bool:
        changed = [method.after_episode(episode, journal) for method in self.methods.values()]
        return any(changed)

    def reset(self) -> None:
        for method in self.methods.values():
            method.reset()
