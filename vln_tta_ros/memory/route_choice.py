"""Choosing among remembered routes, with the policy's and the speaker's scores."""

from collections.abc import Sequence
from itertools import takewhile

import torch

from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.memory.route_search import ScoredRoute
from vln_tta_ros.policies.speaker.model import Speaker

_NEAR = 2.5  # metres between two ends, within which either would do for the other
_TEMPERATURE = 3.0  # the scores are far surer than they are right
_NATS_FOR_A_METRE = 0.0  # of a detour


def choose_route(
    instruction: Instruction,
    routes: Sequence[ScoredRoute],
    graph: PlaceGraph,
    speaker: Speaker,
    speaker_weight: float,
) -> ScoredRoute:
    """Return the route whose end is likeliest to be at or near the place that was meant.

    Several routes that end close together thus beat one that scores a little better alone.
    """
    fits = speaker.log_likelihoods([instruction], [each.route for each in routes])[0].cpu()
    scores = torch.tensor([each.log_probability for each in routes]) + speaker_weight * fits
    shares = (scores / _TEMPERATURE).softmax(0).tolist()
    ends = [each.route[-1] for each in routes]

    def support(number: int) -> float:
        nearest = takewhile(lambda found: found[0] <= _NEAR, graph.nearest_first(ends[number]))
        near = {path[-1] for _, path in nearest}
        return shares[number] + sum(s for s, e in zip(shares, ends, strict=True) if e.place in near)

    return routes[max(range(len(routes)), key=support)]
