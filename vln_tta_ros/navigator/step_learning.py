"""Keeping, over a restart, what Tent and FSTTA have learnt in the navigator."""

import logging

from vln_tta_ros.adaptation.adaptive_model import AdaptiveModel
from vln_tta_ros.adaptation.method import MethodState
from vln_tta_ros.core.errors import InputError, describe_error
from vln_tta_ros.policies.folder import assign
from vln_tta_ros.policies.tensors import to_arrays, to_tensors

_NORMS = "norms/"
_log = logging.getLogger(__name__)


def save_step_learning(model: AdaptiveModel, robot: str) -> None:
    """Store the LayerNorms, and the state of the methods that learn from steps."""
    states = model.method_chain.step_learning_states()
    tensors = {_NORMS + name: each for name, each in model.branches.norms().items()}
    tensors |= {f"{n}/{key}": t for n, state in states.items() for key, t in state.tensors.items()}
    values = {name: state.values for name, state in states.items()}
    model.store.write_navigator_state(robot, model.weights, values, to_arrays(tensors))


def restore_step_learning(model: AdaptiveModel, robot: str) -> None:
    """Carry on from there, unless the adapter has published other weights since."""
    try:
        if stored := model.store.read_navigator_state(robot, model.weights):
            values, tensors = stored[0], MethodState({}, to_tensors(stored[1]))
            assign(model.branches.norms(), tensors.tensors_under(_NORMS), model.store.folder)
            for name, own in values.items():
                model.method_chain.restore(
                    name, MethodState(own, tensors.tensors_under(f"{name}/"))
                )
    except (InputError, OSError) as error:
        _log.warning("What was learnt step by step is not restored. %s", describe_error(error))
