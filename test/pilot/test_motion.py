"""What the pilot makes of Nav2's answers, of a pause, and of a pose that cannot be trusted."""

import math

import pytest

from sim_bridge.robot.offline import OfflineRobot
from support.robot import PilotHarness, farthest, go_to
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import EndReason
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.pilot.robot import Progress


@pytest.mark.parametrize(("short", "arrives"), [(0, True), (0.15, True), (0.4, False), (1, False)])
def test_nav2s_success_is_an_arrival_only_near_the_waypoint(tmp_path, short, arrives):
    harness = PilotHarness(tmp_path)
    harness.base.stops_short = short  # on top of the goal checker's 0.25 m
    seen = harness.look()
    answer = harness.pilot.answer(go_to(seen, farthest(seen)))
    assert harness.base.nav_goal.progress is Progress.SUCCEEDED
    assert answer.outcome is (Outcome.ARRIVED if arrives else Outcome.BLOCKED)
    assert (answer.observation.place == farthest(seen).place) == arrives
    assert ("reports success" in harness.pilot.failure) != arrives


def test_a_rejected_goal_ends_the_episode(tmp_path):
    harness = PilotHarness(tmp_path)
    harness.base.is_active, seen = False, harness.look()
    with pytest.raises(Cancelled, match="Activate it") as raised:
        harness.pilot.answer(go_to(seen, farthest(seen)))
    assert raised.value.ending is EndReason.GOAL_REJECTED


def test_a_pause_holds_the_robot_and_uses_none_of_its_time(tmp_path):
    harness = PilotHarness(tmp_path, most_seconds=30, goal_timeout=20, most_moves=1)
    base, held_at = harness.base, []

    def is_paused():
        if 4 < base.time < 100:
            held_at.append(base.pose[:2, 3])
        return 4 < base.time < 100

    harness.restart(is_paused=is_paused)
    seen = harness.look()
    assert harness.pilot.answer(go_to(seen, farthest(seen))).outcome is Outcome.ARRIVED
    assert math.dist(held_at[0], held_at[-1]) == 0 and base.time > 100
    assert len(base.goals) == 2 and math.dist(*base.goals) < 0.1


def test_a_lost_localisation_cancels_the_goal(tmp_path):
    harness = PilotHarness(tmp_path)
    seen, tree = harness.look(), harness.robot.transforms
    set_link = tree.set
    tree.set = lambda parent, *rest: parent == "map" or set_link(parent, *rest)
    with pytest.raises(RunError, match="'map' to 'odom' has been silent"):
        harness.pilot.answer(go_to(seen, farthest(seen)))
    assert harness.base.nav_goal.progress is Progress.CANCELLED


@pytest.mark.parametrize(("offset", "words"), [(30, "30.0 s ahead of"), (-30, "30.0 s behind")])
def test_odometry_on_another_clock_is_named(tmp_path, offset, words):
    class OnAnotherClock(OfflineRobot):
        def wait(self, ready, seconds):
            def restamped():
                now = self.now()
                self.transforms.set("odom", "base_link", self.base.odometry, now, now + offset)
                return ready()

            return super().wait(restamped, seconds)

    with pytest.raises(RunError, match=words):
        PilotHarness(tmp_path, robot=OnAnotherClock).look()
