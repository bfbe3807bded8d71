"""`doctor`, on the simulated robot with the computer's own clock."""

import subprocess
import threading
import time

from support import require_ros

require_ros()

from sim_bridge.nodes.robot import RobotOnTopics
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from support.robot import ASSIGNMENTS
from support.robot_on_topics import command
from support.ros import PATIENCE
from vln_tta_ros.nodes.clients import doctor
from vln_tta_ros.nodes.common.process import own_node
from vln_tta_ros.pilot.settings import PilotSettings


def start_robot(harness, lag):
    """Returns the base. Its stamps are `lag` seconds old."""
    (trial := Trial(RobotSpec())).put(ASSIGNMENTS[0])
    base = trial.base
    base.lag, base.time = lag, time.time() - lag
    base.step = lambda seconds: setattr(base, "time", time.time() - base.lag)
    RobotOnTopics(harness, harness.node, trial, RobotSpec(), speed=1)
    return base


def run_doctor(harness, wait, *settings):
    state = f"state_dir={harness.folder}"
    flags = [part for each in (state, *settings) for part in ("--set", each)]
    words = command(harness, "doctor", "--wait", str(wait), *flags)
    done = subprocess.run(words, capture_output=True, text=True, timeout=240)
    return done.returncode, done.stdout


def test_a_sound_robot_passes(harness):
    start_robot(harness, lag=0)
    status, text = run_doctor(harness, PATIENCE, "policy=demo", "sensor_timeout=20")
    assert status == 0, [line for line in text.splitlines() if not line.startswith("ok")]
    assert "best effort" in text and "36 of the 36 views" in text and "No watchdog" in text


def test_it_names_each_remedy(harness):
    start_robot(harness, lag=30)
    mistakes = "scan_topic=laser", "base_frame=base", "policy=/nowhere", "camra=spin"
    status, text = run_doctor(harness, 8, *mistakes)
    assert status == 1
    for remedy in (
        f"These have that type: {harness.namespace}/scan",
        "Synchronise the computers",
        "The frames are: base_link, camera0_optical, laser, map, odom",
        "Did you mean 'camera'",
        "not a policy folder",
    ):
        assert remedy in text


def test_a_few_late_messages_are_not_another_clock(harness, monkeypatch):
    monkeypatch.setattr(doctor, "_HICCUP_SECONDS", PATIENCE)
    base = start_robot(harness, lag=1.5)
    with own_node("doctor", harness.namespace) as node:
        checks = dict(doctor.Doctor(node, PilotSettings(), False, PATIENCE).checks())
        threading.Timer(0.5, setattr, (base, "lag", 0)).start()
        assert "agree" in checks["clocks"]()
