"""The simulated robot on topics, with a pilot in a process of its own."""

import sys
import time

from sim_bridge.nodes.robot import RobotOnTopics
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from support import ROOT
from support.robot import ASSIGNMENTS, farthest, go_to
from support.ros import wait_for
from vln_tta_ros import msg
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.pilot.robot import Progress

TEXT = ASSIGNMENTS[0].task.instruction.text
MAPPED = RobotSpec(has_map=True)


class Robot:
    """It is stuck until a test frees it, so that a goal ends only if it is cancelled."""

    def __init__(self, harness, spec=None, speed=2, **settings):
        spec = spec or RobotSpec()
        self.harness, self.trial = harness, Trial(spec)
        self.trial.put(ASSIGNMENTS[0])
        self.base = self.trial.base
        self.base.is_stuck = True
        self.sim = RobotOnTopics(harness, harness.node, self.trial, spec, speed)
        patient = {"sensor_timeout": 6, "goal_timeout": 1000, "navigator_timeout": 3}
        self._settings = spec.pilot_settings() | patient | {"use_sim_time": True} | settings
        self.start_pilot()

    def start_pilot(self):
        node, heartbeat = self.harness.node, topics.PILOT_HEARTBEAT.resolved(self.harness.node)
        before = {tuple(each.endpoint_gid) for each in node.get_publishers_info_by_topic(heartbeat)}
        self.pilot = self.harness.start("pilot", **self._settings)
        offers = lambda: node.get_publishers_info_by_topic(heartbeat)  # noqa: E731
        wait_for(lambda: {tuple(each.endpoint_gid) for each in offers()} - before)
        self.harness.await_navigator(with_body=True)

    def restart_pilot(self):
        """Until the navigator has discovered the new pilot, an instruction is refused."""

        def is_answered():
            last, goal_handle, soon = (
                self.base.nav_goal,
                self.harness.send_instruction(TEXT),
                time.monotonic() + 5,
            )
            wait_for(lambda: self.base.nav_goal is not last or time.monotonic() > soon)
            self.harness.cancel(goal_handle)
            self.harness.result(goal_handle)
            return self.base.nav_goal is not last

        self.start_pilot()
        wait_for(is_answered)

    def set_off(self):
        """Returns the order, and Nav2's goal once that is under way."""
        last, goal_handle = self.base.nav_goal, self.harness.send_instruction(TEXT)
        wait_for(lambda: self.base.nav_goal is not last)
        assert self.base.nav_goal.progress is Progress.RUNNING
        return goal_handle, self.base.nav_goal


def is_cancelled(goal):
    wait_for(lambda: goal.progress is not Progress.RUNNING)
    return goal.progress is Progress.CANCELLED


def command(harness, *words):
    return [sys.executable, ROOT / "scripts/vln-tta", *words, "--namespace", harness.namespace]


class FakeNavigator:
    """The test as a navigator."""

    def __init__(self, harness):
        self.answer = harness.inbox(topics.OBSERVATION)
        self._look, self._go = (
            each.publisher(harness.node) for each in (topics.LOOK, topics.WAYPOINT)
        )
        self._end = topics.EPISODE_END.publisher(harness.node)
        wait_for(lambda: self._look.get_subscription_count() and self._go.get_subscription_count())

    def begin(self, episode="episode"):
        self._look.publish(msg.LookRequest(episode_id=episode))

    def look(self, episode="episode"):
        self.begin(episode)
        return self.answer()

    def go(self, seen, sequence, episode="episode"):
        self._go.publish(MESSAGES.waypoint(go_to(seen, farthest(seen), sequence, episode), 0))

    def end(self):
        self._end.publish(msg.Episode(episode_id="episode"))
