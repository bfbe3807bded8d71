"""Telling Nav2's own recoveries from an operator's moves, on a clock that the test sets."""

import math
from types import SimpleNamespace

import pytest

from support import require_ros

require_ros()

import rclpy

from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.pilot import takeover as module
from vln_tta_ros.pilot.settings import PilotSettings


@pytest.fixture
def node():
    context = rclpy.Context()
    context.init()
    node = rclpy.create_node("takeover", context=context)
    yield node
    node.destroy_node()
    context.shutdown()


def navigation():
    times = {"ended_at": math.inf, "heard_at": -math.inf, "recovered_at": -math.inf}
    return SimpleNamespace(action=topics.NAVIGATE, may_stage=False, **times)


@pytest.mark.parametrize("is_the_first_goals", [True, False])
def test_a_spin_is_judged_by_the_goal_that_ran_when_it_began(node, monkeypatch, is_the_first_goals):
    monkeypatch.setattr(module, "time", clock := SimpleNamespace(monotonic=lambda: 10.0))
    takeover = module.Takeover(node, PilotSettings(), lambda: None)
    first, second = navigation(), navigation()
    takeover.note_own(first)
    if is_the_first_goals:
        takeover._on_status(topics.SPIN, 1, 1)
    first.recovered_at = first.heard_at = first.ended_at = 10.0
    takeover.note_own(second)
    if not is_the_first_goals:
        takeover._on_status(topics.SPIN, 1, 1)
    clock.monotonic, second.heard_at = (lambda: 11.0), 11.0
    assert bool(takeover.check()) != is_the_first_goals
