"""Each launch file does its job, with its shipped settings and timeouts."""

import math
import re
import shlex
import shutil
import socket
import subprocess
import sys
from functools import partial
from xml.etree import ElementTree

import pytest

from support import ROOT, load, require_flower, require_ros

require_ros()

from ament_index_python import get_package_share_directory
from nav2_msgs.action import NavigateToPose

from support.manual import code_blocks
from support.process import PATIENCE, LoggedProcess
from support.robot import ASSIGNMENTS
from support.robot_on_topics import command
from support.ros import wait_for
from support.xml_launch import executable_of
from vln_tta_ros.nodes.clients.running_parameters import compare
from vln_tta_ros.nodes.common import topics

ARRIVAL_METRES = 0.5
DIED = "process has died"


def launch(harness, name, **arguments):
    """Starts an installed launch file, with `ros2 launch` where there is one."""
    has_ros2 = shutil.which("ros2") is not None
    stand_in = [sys.executable, ROOT / "test/support/xml_launch.py"]
    words = ["ros2", "launch"] if has_ros2 else stand_in
    words.append(f"{get_package_share_directory('vln_tta_ros')}/launch/{name}.launch.xml")
    words.append(f"namespace:={harness.namespace[1:]}")
    words += [f"{key}:={value}" for key, value in arguments.items()]
    return LoggedProcess(harness, harness.folder / "launch.log", words)


def launch_on_sim_robot(harness, name, **arguments):
    words = [executable_of("sim_robot", "vln_tta_ros"), "--ros-args"]
    words += ["-r", f"__ns:={harness.namespace}", "-p", "has_map:=true"]
    LoggedProcess(harness, harness.folder / "sim_robot.log", words)
    state = harness.folder / "state with a space"
    launched = launch(harness, name, use_sim_time="true", state_dir=state, **arguments)
    for sign in ("Ready, with", "Loaded on", "Learning from"):  # pilot, navigator and adapter
        launched.says(sign)
    harness.await_active("navigator")
    return launched


def check_that_it_returns_to_a_named_pose(harness, launched):
    locations = []
    topics.LOCATION.subscribe(harness.node, locations.append)

    def position():
        newest = wait_for(lambda: locations)[-1]
        return newest.x, newest.y

    def vln_tta(*words):
        words = command(harness, *words, "--wait", "90")
        done = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr + launched.log()

    named = position()
    vln_tta("places", "name", "the post room")

    first = ASSIGNMENTS[0]
    away = NavigateToPose.Goal()
    away.pose.pose.position.x = first.house.places[first.reference[1]].position[0]
    away.pose.pose.position.y = first.house.places[first.reference[1]].position[1]
    harness.result(harness.send(harness.client(NavigateToPose, topics.NAVIGATE), away))
    wait_for(lambda: math.dist(position(), named) > 2 * ARRIVAL_METRES)

    vln_tta("say", "Go to the post room.")
    wait_for(lambda: math.dist(position(), named) < ARRIVAL_METRES)
    assert harness.node.count_subscribers(topics.PILOT_HEARTBEAT.resolved(harness.node))
    assert DIED not in launched.log()


def test_sim_runs_its_episodes_and_ends(harness):
    out = harness.folder / "a run"
    launched = launch(harness, "sim", limit=2, out=out)
    assert launched.popen.wait(PATIENCE) == 0, launched.log()
    assert len(load(out / "trajectories.json")) == 2, launched.log()
    # After the results, launch may kill a node that is slow to end.
    assert DIED not in launched.log().partition("Results:")[0]


def test_an_argument_beats_a_nodes_section_which_beats_the_shipped_config(harness):
    config = harness.folder / "robot.yaml"
    config.write_text(
        "/**/pilot:\n"
        "  ros__parameters: {approval: false, use_sim_time: false, building: a, dock_id: mine}\n"
        f"{harness.namespace}/pilot:\n"
        "  ros__parameters: {scan_topic: a}\n"
        "/**:\n"
        "  ros__parameters: {camera_topic: a, robot_radius: 0.3}\n"
    )
    arguments = {"building": "b", "scan_topic": "b", "camera_topic": "b"}
    arguments |= {"approval": True, "use_sim_time": True, "state_dir": str(harness.folder)}
    launched = launch(harness, "robot", config=config, navigator="false", **arguments)
    launched.says("Ready, with")
    harness.await_active("pilot")
    wanted = arguments | {"dock_id": "mine", "robot_radius": 0.3}
    assert compare(harness.node, "pilot", wanted, PATIENCE) == "It runs with these settings."
    assert "Unknown parameter" not in launched.log()


@pytest.mark.parametrize("name", ["robot", "sim"])
def test_every_argument_is_passed_so_that_it_beats_a_section(name):
    tree = ElementTree.parse(ROOT / f"launch/{name}.launch.xml")
    passed = [each.get("name") for tag in ("set_parameter", "param") for each in tree.iter(tag)]
    assert passed and all(each.startswith("launch.") for each in passed)


def test_robot_drives_to_a_named_pose(harness, siglip):
    check_that_it_returns_to_a_named_pose(harness, launch_on_sim_robot(harness, "robot"))


def test_the_first_errand_goes_as_the_manual_shows(harness, siglip):
    """Without its tour and its searches, which take minutes. `bench find` runs those."""
    page = (ROOT / "docs/first-errand.md").read_text()
    folder = harness.folder
    start, *commands = code_blocks(page, "bash")
    words = [executable_of("sim_robot", "vln_tta_ros"), *shlex.split(start)[4:]]
    words += ["-r", f"__ns:={harness.namespace}"]
    LoggedProcess(harness, folder / "sim_robot.log", words).says("From here")

    def run_line(line):
        words = command(harness, *shlex.split(line)[1:], "--wait", "90")
        if "say" in words:
            words.append("--ask")  # as in a terminal
        run = partial(subprocess.run, capture_output=True, text=True, timeout=PATIENCE)
        return run(words, cwd=folder, input="")

    def without_figures(output):
        return re.sub(r"Episode \S+|[\d.]*\d", "#", output).split()

    (init, ready), *steps = zip(commands, code_blocks(page, "text"), strict=True)
    done = run_line(init)
    assert ready.rstrip() in done.stdout, done.stderr + done.stdout
    launched = launch(harness, "robot", config=folder / "robot.yaml", state_dir=folder / "state")
    for sign in ("The roadmap has", "Loaded on"):
        launched.says(sign)

    for lines, shown in steps:
        if "sofa" in lines:
            away = NavigateToPose.Goal()
            position = away.pose.pose.position
            position.x, position.y = map(float, re.search(r"\((.+?), (.+?)\)", shown).groups())
            harness.result(harness.send(harness.client(NavigateToPose, topics.NAVIGATE), away))
        elif "tour" not in lines and "piano" not in lines:
            runs = list(map(run_line, lines.splitlines()))
            output = "".join(done.stdout for done in runs)
            report = output + "".join(done.stderr for done in runs) + launched.log()
            assert without_figures(output) == without_figures(shown), report


def test_fleet_joins_its_server_and_drives_to_a_named_pose(harness):
    require_flower()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    words = [sys.executable, ROOT / "scripts/vln-tta", "federate", "serve", "--address", address]
    words += ["--policy", "demo", "--clients", 1, "--rounds", 1, "--out", harness.folder / "server"]
    server = LoggedProcess(harness, harness.folder / "server.log", words)
    server.says("Serving on")
    launched = launch_on_sim_robot(harness, "fleet", policy="demo", server=address)
    launched.says(f"Joining {address}")
    server.says("Waiting: ")
    check_that_it_returns_to_a_named_pose(harness, launched)
