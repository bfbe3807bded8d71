"""Real episodes of the demo policy, and bodies that misbehave."""

from dataclasses import asdict
from functools import cache

import numpy as np
import torch

from sim_bridge.house.splits import EncodedCamera, HouseCamera, generate_split
from sim_bridge.simulator.body import SimBody
from sim_bridge.simulator.world import GraphWorld
from vln_tta_ros.core.decision import BodyResponse
from vln_tta_ros.core.feature_names import COLOURS


@cache
def house():
    dataset, houses = generate_split("demo")
    return dataset, GraphWorld(dataset.graphs, EncodedCamera(HouseCamera(houses), COLOURS))


def house_body(number=0, kind=SimBody):
    dataset, world = house()
    return kind(world, dataset.tasks[number % len(dataset.tasks)])


def follow(follower, number=0, kind=SimBody):
    body = house_body(number, kind)
    return follower.follow(body.episode_log.task.instruction, body)


def failing_at(sequence, outcome):
    """A kind of body that falls short at that request, and reports this outcome."""

    class Failing(SimBody):
        def answer(self, request):
            if request.sequence == sequence:
                # Part of the way, if the route has several hops.
                for hop in request.waypoint.decision.route[:-1][:1]:
                    self._enter(self._world.move(self._here, hop.place))
                return BodyResponse(outcome, self._here)
            return super().answer(request)

    return Failing


def quick_settings(state, **changes):
    """EAM that updates from the third episode on, with visible effect."""
    eam = {"eam.learning_rate": 1e-3, "eam.buffer_size": 4, "eam.batch_size": 2}
    return {"state_dir": str(state), "device": "cpu", **eam, **changes}


def snapshot(module):
    return {name: tensor.clone() for name, tensor in module.state_dict().items()}


def same_tensors(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[k], other[k]) for k in one)


def assert_same_episode(one, other):
    np.testing.assert_equal(asdict(one), asdict(other))
