"""Filling in the places that an episode passed without looking, from the place memory."""

from collections.abc import Sequence
from dataclasses import replace

from vln_tta_ros.core.decision import Decision, Outcome, plain_waypoint
from vln_tta_ros.core.episode import Episode, Step
from vln_tta_ros.memory.place_graph import PlaceGraph


def unroll(episode: Episode, graph: PlaceGraph, max_steps: int) -> Episode:
    """Return the episode with one step for each hop, as if the robot had looked everywhere.

    A drive over known ground is a single step, which shows little of what a policy would do.
    """
    if not any(map(_passes_places, episode.steps)):
        return episode
    graph.refresh()
    steps: list[Step] = []
    for step in episode.steps:
        steps += _single_hops(step, graph) if _passes_places(step) else [step]
    return replace(episode, steps=tuple(steps[:max_steps]), activations={})


def _passes_places(step: Step) -> bool:
    decision = step.proposed.decision
    # DUET's jumps name their last place as the action, and are one step by design.
    is_whole_way = len(decision.route) > 1 and decision.action == decision.route[0].place
    return is_whole_way and step.outcome is Outcome.ARRIVED


def _single_hops(step: Step, graph: PlaceGraph) -> Sequence[Step]:
    route = step.proposed.decision.route
    here = step.observation
    steps = []
    for number, hop in enumerate(route, 1):
        if all(each.place != hop.place for each in here.candidates):
            return [step]  # the memory has changed since
        waypoint = plain_waypoint(here, Decision(hop.place, (hop,)))
        steps.append(Step(here, waypoint, hop.place, Outcome.ARRIVED, hop.place))
        if number < len(route):
            if not graph.has_edge(here, hop.place):
                return [step]
            here = graph.move(here, hop.place)
    return steps
