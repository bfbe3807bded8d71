"""What the pilot makes of Nav2's answers, of a pause, and of a pose that cannot be trusted."""

import math

import pytest

from sim_bridge.robot.offline import OfflineRobot
from support.robot import PilotHarness, farthest, go_to
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.errors import SensorError
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.pilot.motion import check_pose
from vln_tta_ros.pilot.robot import Progress
from vln_tta_ros.pilot.settings import PilotSettings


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


def test_odometry_that_comes_after_nav2s_result_is_waited_for(tmp_path):
    harness = PilotHarness(tmp_path, sensor_timeout=60)
    seen = harness.look()
    harness.robot.silent.add("odometry")
    harness.after(30, harness.robot.silent.clear)
    answer = harness.pilot.answer(go_to(seen, farthest(seen)))
    assert (answer.outcome, answer.observation.place) == (Outcome.ARRIVED, farthest(seen).place)


def test_a_rejected_goal_ends_the_episode(tmp_path):
    harness = PilotHarness(tmp_path)
    harness.base.is_active, seen = False, harness.look()
    with pytest.raises(Cancelled, match="Activate it") as raised:
        harness.pilot.answer(go_to(seen, farthest(seen)))
    assert raised.value.code is Code.GOAL_REJECTED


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


@pytest.mark.parametrize("sensor", ["camera", "laser", "odometry", "localisation"])
def test_a_silent_sensor_cancels_the_goal(tmp_path, sensor):
    harness = PilotHarness(tmp_path)
    seen = harness.look()
    harness.base.is_stuck = True
    harness.after(1, lambda: harness.robot.silent.add(sensor))
    with pytest.raises(SensorError, match=sensor):
        harness.pilot.answer(go_to(seen, farthest(seen)))
    assert harness.base.nav_goal.progress is Progress.CANCELLED


@pytest.mark.parametrize("sensor", ["camera", "laser", "odometry", "localisation"])
def test_a_sensor_that_is_silent_from_the_start_is_a_sensors_fault(tmp_path, sensor):
    harness = PilotHarness(tmp_path)
    harness.robot.silent.add(sensor)
    with pytest.raises(SensorError):
        harness.look()


def robot_with_offset(frame, offset):
    """A robot whose transform to that frame is stamped so many seconds ahead."""

    class Restamped(OfflineRobot):
        def _publish_pose(self):
            now = self.now()
            links = [
                ("map", "odom", self.base.odom_to_map),
                ("odom", "base_link", self.base.odometry),
            ]
            for parent, child, pose in links:
                self.transforms.set(parent, child, pose, now, now + offset * (child == frame))

    return Restamped


@pytest.mark.parametrize("frame", ["base_link", "odom"])
@pytest.mark.parametrize(("offset", "words"), [(30, "30.0 s ahead of"), (-30, "30.0 s behind")])
def test_a_transform_on_another_clock_is_named(tmp_path, frame, offset, words):
    harness = PilotHarness(tmp_path, robot=robot_with_offset(frame, offset))
    with pytest.raises(SensorError, match=r"30\.0 s .* use_sim_time"):
        harness.look()
    with pytest.raises(SensorError, match=f"to '{frame}' are {words}"):
        check_pose(harness.robot, PilotSettings())


@pytest.mark.parametrize("offset", [1.0, 2.5, -1.5])
def test_a_localisation_may_be_dated_ahead_or_be_slow(tmp_path, offset):
    harness = PilotHarness(tmp_path, robot=robot_with_offset("odom", offset))
    seen = harness.look()
    assert harness.pilot.answer(go_to(seen, farthest(seen))).outcome is Outcome.ARRIVED
