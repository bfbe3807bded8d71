"""`vln-tta init` on the simulated robot, beside nodes that have Nav2's parameters."""

import os
import shlex
import subprocess
import threading

import pytest

from support import require_ros

require_ros()

import rclpy
from nav2_msgs.action import NavigateToPose
from rclpy.parameter import Parameter
from sensor_msgs.msg import LaserScan

from sim_bridge.nodes.robot import RobotOnTopics
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.robot.trial import Trial
from support.robot import ASSIGNMENTS
from support.ros import PATIENCE, RosHarness, wait_for
from vln_tta_ros.cli.robot import doctor, init
from vln_tta_ros.configuration.parameter_file import ParameterFile, shipped_robot_config
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.process import spinning
from vln_tta_ros.pilot.robot import Progress

FOOTPRINT = "[[0.2, 0.15], [0.2, -0.15], [-0.2, -0.15], [-0.2, 0.15]]"


def add_node(harness, full_name, **parameters):
    """A parameter that is given as a type is declared, and has no value."""
    namespace, _, name = f"{harness.namespace}/{full_name}".rpartition("/")
    node = rclpy.create_node(name, namespace=namespace, context=harness.node.context)
    harness.callback(node.destroy_node)
    for key, value in parameters.items():
        node.declare_parameter(key, value)
    harness.enter_context(spinning(node, threading.Event()))


def start_robot(harness, camera):
    spec = RobotSpec(camera, has_map=True)
    trial = Trial(spec)
    trial.put(ASSIGNMENTS[0])
    trial.base.is_stuck = True
    RobotOnTopics(harness, harness.node, trial, spec, speed=1).add_dock()
    return trial.base


@pytest.fixture
def harness(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with RosHarness(tmp_path) as harness:
        yield harness


@pytest.fixture
def checked(monkeypatch):
    """The settings that the doctor is asked to check. test_launch_files.py runs the real one."""
    seen = {}

    def note(values):
        seen.update(values)
        return []

    monkeypatch.setattr(doctor, "local_checks", note)
    monkeypatch.setattr(doctor, "_robot_checks", lambda *arguments: [])
    return seen


def test_it_reads_nav2s_running_nodes_and_the_units_stop_halts_the_robot(harness, cli, checked):
    base = start_robot(harness, "dual_fisheye")
    harness.node.create_publisher(LaserScan, "unfiltered_scan", 1)
    layer = {"plugins": ["lasers"], "lasers.observation_sources": "top", "lasers.top.topic": "scan"}
    add_node(harness, "global_costmap/global_costmap", footprint=FOOTPRINT, **layer)
    add_node(harness, "docking_server", docks=["bay"], dock_database=Parameter.Type.STRING)

    cli("init", "--namespace", harness.namespace, "--systemd", "vln-tta.service", "--wait", 30)

    expected = {"camera": "dual_fisheye", "scan_topic": "scan", "footprint": FOOTPRINT}
    expected |= {"dock_id": "bay", "battery_topic": "battery_state", "map_frame": "map"}
    assert checked.items() >= expected.items() and not base.goals

    harness.send(harness.client(NavigateToPose, topics.NAVIGATE), far_goal())
    wait_for(lambda: base.nav_goal and base.nav_goal.progress is Progress.RUNNING)
    lines = [line.partition("=") for line in (harness.folder / "vln-tta.service").open()]
    variables = (shlex.split(value)[0] for key, _, value in lines if key == "Environment")
    [stop] = (shlex.split(value.lstrip("-")) for key, _, value in lines if key == "ExecStop")
    environment = dict(each.split("=", 1) for each in variables) | {"HOME": os.environ["HOME"]}
    subprocess.run(stop, env=environment, check=True, timeout=PATIENCE)
    assert base.nav_goal.progress is Progress.CANCELLED


def far_goal():
    first, goal = ASSIGNMENTS[0], NavigateToPose.Goal()
    position = goal.pose.pose.position
    position.x, position.y = first.house.places[first.reference[-1]].position[:2]
    return goal


def test_a_real_choice_is_asked_in_a_terminal_and_refused_elsewhere(
    harness, cli, checked, monkeypatch
):
    start_robot(harness, "ring")
    harness.node.create_publisher(LaserScan, "rear_scan", 1)
    words = ["init", "--namespace", harness.namespace, "--wait", 30]
    assert "--set scan_topic=rear_scan or --set scan_topic=scan" in cli(*words, fails=True)
    assert not (harness.folder / "robot.yaml").exists()

    answers = iter(["3", "", "2", "wide", "0.3"])
    monkeypatch.setattr(init.sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))
    cli(*words)
    assert (checked["scan_topic"], checked["robot_radius"]) == ("scan", 0.3)
    assert checked["camera"] == "ring" and checked["camera_topic"].count(",") == 5


def test_no_file_is_lost_and_bad_flags_are_refused_at_once(tmp_path, cli, checked, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (config := tmp_path / "robot.yaml").write_text("building: mine")
    for flags, problem in (
        ([], "robot.yaml: exists"),
        (["--systemd", "a.service", "--set", "camera=ring"], "robot.yaml: exists"),
        (["--force", "--nav2-params", "robot.yaml"], "named twice"),
        (["--force", "--set", "camra=ring"], "Did you mean 'camera'"),
        (["--force", "--set", "robot_radius=big"], "must be a number"),
        (["--systemd", "unit"], "vln-tta.service"),
    ):
        assert problem in cli("init", *flags, fails=True)
    assert "is kept" in cli("init", "--systemd", "a.service")
    assert config.read_text() == "building: mine" and (tmp_path / "a.service").exists()


@pytest.mark.parametrize("text", [None, "/**/navigator: {ros__parameters: {adapt: eam}}"])
def test_the_doctor_checks_what_the_launch_file_would_use(tmp_path, cli, checked, text):
    flags, own = [], {}
    if text:
        (config := tmp_path / "partial.yaml").write_text(text)
        flags, own = ["--config", config], {"adapt": "eam"}
    cli("doctor", *flags)
    assert checked == ParameterFile(shipped_robot_config()).of_node("navigator") | own
