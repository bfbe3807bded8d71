"""Telling Nav2's own recoveries from an operator's moves, on a clock that the test sets."""

import math
from types import SimpleNamespace

import pytest

from support import require_ros

require_ros()

import numpy as np
import rclpy
from action_msgs.msg import GoalStatus, GoalStatusArray

from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.pilot import takeover as module
from vln_tta_ros.pilot.robot import Progress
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


def show_running(takeover, action, id_prefix):
    status = GoalStatus(status=GoalStatus.STATUS_EXECUTING)
    status.goal_info.goal_id.uuid = np.frombuffer(id_prefix.ljust(16, b"0"), np.uint8).copy()
    takeover._others._on_message(action, GoalStatusArray(status_list=[status]))


@pytest.mark.parametrize(
    ("move", "has_recovered", "next_goal", "is_cancelled"),
    [
        (module.FOLLOW_PATH, False, None, True),
        (module.FOLLOW_PATH, False, b"an operator's", False),
        (module.FOLLOW_PATH, False, topics.GOAL_MARK + b"next", False),
        ("backup", True, None, True),
        ("backup", False, None, False),
    ],
)
def test_a_move_that_outlasts_its_tree_is_cancelled_unless_it_is_anothers(
    node, monkeypatch, move, has_recovered, next_goal, is_cancelled
):
    monkeypatch.setattr(module, "time", clock := SimpleNamespace(monotonic=lambda: 10.0))
    takeover, tree, cancels = module.Takeover(node, PilotSettings(), lambda: None), navigation(), []
    monkeypatch.setattr(takeover._others, "_servers", lambda action: {b"server"})
    monkeypatch.setattr(takeover._cancels[move], "call_async", cancels.append)
    takeover.note_own(tree)
    tree.id, tree.wanted, tree.progress, tree.ended_at = b"old", True, Progress.FAILED, 10.0
    tree.recovered_at = 10.0 if has_recovered else -math.inf
    if next_goal:
        show_running(takeover, topics.NAVIGATE, next_goal)
    show_running(takeover, move, b"move")
    clock.monotonic = lambda: 11.5
    takeover.stop_stray_move()
    assert bool(cancels) == is_cancelled


@pytest.mark.parametrize(
    ("move", "has_recovered", "began", "now", "is_takeover"),
    [
        (module.FOLLOW_PATH, False, 5.0, 13.2, False),
        (module.FOLLOW_PATH, False, 5.0, 14.5, True),
        (module.FOLLOW_PATH, False, 11.5, 11.6, True),
        ("backup", True, 9.0, 13.2, False),
        ("backup", False, 10.5, 11.5, True),
    ],
)
def test_a_move_whose_end_is_heard_late_is_no_takeover(
    node, monkeypatch, move, has_recovered, began, now, is_takeover
):
    monkeypatch.setattr(module, "time", clock := SimpleNamespace(monotonic=lambda: began))
    takeover, tree = module.Takeover(node, PilotSettings(), lambda: None), navigation()
    monkeypatch.setattr(takeover._others, "_servers", lambda action: {b"server"})
    takeover.note_own(tree)
    tree.wanted, tree.progress, tree.ended_at = True, Progress.SUCCEEDED, 10.0
    tree.recovered_at = began if has_recovered else -math.inf
    show_running(takeover, move, b"move")
    clock.monotonic = lambda: now
    assert bool(takeover.check()) == is_takeover
    assert not takeover.is_nav2_free()


@pytest.mark.parametrize(
    ("has_recovered", "other_clients", "is_takeover"),
    [
        (True, (), False),
        (True, (topics.SPIN,), True),
        (True, (module.FOLLOW_PATH,), True),
        (False, (), True),
    ],
)
def test_a_recovery_beside_a_path_that_the_tree_has_left_is_no_takeover(
    node, monkeypatch, has_recovered, other_clients, is_takeover
):
    monkeypatch.setattr(module, "time", clock := SimpleNamespace(monotonic=lambda: 10.0))
    takeover, tree = module.Takeover(node, PilotSettings(), lambda: None), navigation()
    monkeypatch.setattr(takeover._others, "_servers", lambda action: {b"server"})
    monkeypatch.setattr(takeover._others, "has_other_clients", other_clients.__contains__)
    takeover.note_own(tree)
    tree.wanted, tree.recovered_at = True, 10.0 if has_recovered else -math.inf
    show_running(takeover, module.FOLLOW_PATH, b"path")
    show_running(takeover, topics.SPIN, b"spin")
    assert not takeover.check()
    clock.monotonic, tree.heard_at = (lambda: 11.0), 11.0
    assert bool(takeover.check()) == is_takeover
