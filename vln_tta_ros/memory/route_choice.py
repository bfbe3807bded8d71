"""Choosing among remembered routes, with the policy's and the speaker's scores."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch

from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.geometry import wrap
from vln_tta_ros.core.matches import PlaceMatch
from vln_tta_ros.memory.place_graph import PlaceGraph
from vln_tta_ros.memory.route_search import ScoredRoute
from vln_tta_ros.policies.calibration import log_odds
from vln_tta_ros.policies.speaker.model import Speaker

_NEAR = 3.0  # metres between two ends, within which either would do for the other
_TEMPERATURE = 3.0  # the scores are far surer than they are right
_OWN_WEIGHT = 0.1  # only to choose among ends that are near one another
_CHOICES = 3


class RouteChoice(NamedTuple):
    """The chosen route, the evidence for its calibration, and the likeliest ends."""

    best: ScoredRoute
    evidence: Sequence[float]
    ends: Sequence[PlaceMatch]


def choose_route(
    instruction: Instruction,
    routes: Sequence[ScoredRoute],
    graph: PlaceGraph,
    speaker: Speaker,
    speaker_weight: float,
) -> RouteChoice:
    """Choose the route whose end is likeliest to be at or near the place that was meant.

    Several routes that end close together thus beat one that scores a little better alone.
    """
    fits = speaker.log_likelihoods([instruction], [each.route for each in routes])[0].cpu()
    scores = torch.tensor([each.log_probability for each in routes]) + speaker_weight * fits
    shares = (scores / _TEMPERATURE).softmax(0).tolist()
    ends, near, support = [each.route[-1] for each in routes], [], []
    for end in ends:
        near.append({path[-1] for path in graph.paths_within(end, _NEAR)})
        support.append(sum(s for s, e in zip(shares, ends, strict=True) if e.place in near[-1]))
    order = sorted(range(len(routes)), key=lambda n: -support[n] - _OWN_WEIGHT * shares[n])
    apart: list[int] = []
    for number in order:
        if len(apart) < _CHOICES and all(near[number].isdisjoint(near[each]) for each in apart):
            apart.append(number)
    poses = [(ends[n].place, ends[n].pose, support[n]) for n in apart]
    matches = [
        PlaceMatch(place, *pose.position[:2], wrap(math.pi / 2 - pose.heading), score)
        for place, pose, score in poses
    ]
    best, likeliest = order[0], int(scores.argmax())
    evidence = log_odds(support[best]), routes[likeliest].log_probability, log_odds(max(shares))
    return RouteChoice(routes[best], evidence, matches)
