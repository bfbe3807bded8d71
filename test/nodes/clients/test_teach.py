"""The teach command in a process of its own, beside the simulated robot."""

import math
import subprocess
import sys
import time

from support import ROOT, require_ros

require_ros()

from sim_bridge.nodes.robot import RobotOnTopics
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from support.robot import ASSIGNMENTS, Driver
from support.ros import PATIENCE, RosHarness, wait_for
from vln_tta_ros.memory.building import Buildings
from vln_tta_ros.storage import activity
from vln_tta_ros.storage.episodes.journal import Journal


def test_a_drive_is_recorded_until_enter_and_no_goal_is_sent(tmp_path):
    with RosHarness(tmp_path) as harness:
        (trial := Trial(RobotSpec())).put(ASSIGNMENTS[0])
        robot = RobotOnTopics(harness, harness.node, trial, RobotSpec(), speed=2)
        # The command's clock would be /clock, so here the robot keeps the computer's time.
        step = trial.base.step
        trial.base.step = lambda seconds: (step(seconds), setattr(trial.base, "time", time.time()))
        words = [sys.executable, ROOT / "scripts/vln-tta", "teach", "Go to", "the sofa."]
        words += ["--namespace", harness.namespace, "--state", tmp_path, "--wait", str(PATIENCE)]
        words += ["--set", "sensor_timeout=10"]
        pipe = subprocess.PIPE
        teach = harness.enter_context(subprocess.Popen(words, stdin=pipe, stderr=pipe, text=True))
        harness.callback(teach.kill)
        assert any("Recording" in line for line in teach.stderr)
        assert activity.is_busy(tmp_path)
        with robot.lock:
            driver = Driver(trial.base, ASSIGNMENTS[0])
        wait_for(driver.has_arrived)
        at_rest = time.time() + 2
        wait_for(lambda: trial.base.time > at_rest)
        errors = teach.communicate("\n", PATIENCE)[1]
    assert teach.returncode == 0, errors
    [entry] = Journal(tmp_path).entries()
    episode = entry.read()
    assert entry.success() and episode.instruction.text == "Go to the sofa."
    assert len(episode.steps) >= 3 and len(trial.base.goals) == 1
    # By the map, as an episode's own frame drifts with the odometry.
    end = Buildings(tmp_path)["building"].laser_places("map")[episode.steps[-1].reached]
    assert math.dist((end.x, end.y), trial.base.pose[:2, 3]) < 2
