"""`vln-tta mcp` and `Commander`, through the MCP SDK's own client, on the simulated robot."""

import base64
import importlib.util
import json
import math
import os
import signal
import subprocess
import threading
from functools import partial

import pytest

from support import ROOT, require_ros, skip_or_fail

require_ros()
if importlib.util.find_spec("mcp") is None:
    skip_or_fail("needs the extra 'mcp'")

import anyio
from mcp import Client, StdioServerParameters
from nav2_msgs.action import NavigateToPose
from std_srvs.srv import Trigger

from support.manual import code_blocks
from support.robot import ASSIGNMENTS
from support.robot_on_topics import MAPPED, Robot, command, is_cancelled
from support.ros import PATIENCE, RosHarness, wait_for
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.msg import PilotStatus
from vln_tta_ros.nodes.clients import running_parameters
from vln_tta_ros.nodes.clients.commander import Commander
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.perception.camera.images import decode_compressed
from vln_tta_ros.pilot.robot import Progress

ERRAND = {"request": "go to the post room"}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    """It stands a few metres from 'the post room', and is stuck until a test frees it."""
    with RosHarness(tmp_path_factory.mktemp("mcp")) as harness:
        patient = {"look_timeout": 600, "move_timeout": 600, "use_sim_time": True}
        harness.start("navigator", policy="demo", adapt="none", **patient)
        robot = Robot(harness, MAPPED, speed=4, sensor_timeout=40, navigator_timeout=20)
        with Commander(harness.namespace, PATIENCE) as commander:
            robot.post_room = wait_for(lambda: commander.status().location)
            commander.name_place("the post room")
        first = ASSIGNMENTS[0]
        away = NavigateToPose.Goal()
        position = away.pose.pose.position
        position.x, position.y = first.house.places[first.reference[1]].position[:2]
        robot.base.is_stuck = False
        harness.result(harness.send(harness.client(NavigateToPose, topics.NAVIGATE), away))
        robot.base.is_stuck = True
        yield robot


def connect(harness, *flags):
    program, *arguments = map(str, command(harness, "mcp", "--wait", "30", *flags))
    return Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ)))


async def fields(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def in_thread(function, *arguments):
    return await anyio.to_thread.run_sync(function, *arguments)


def next_goal(robot):
    """Returns a function that waits for Nav2's next goal."""
    last = robot.base.nav_goal
    return partial(wait_for, lambda: robot.base.nav_goal is not last and robot.base.nav_goal)


@pytest.mark.anyio
async def test_a_read_only_agent_gets_a_picture_and_cannot_move_the_robot(robot):
    goals = len(robot.base.goals)
    async with connect(robot.harness, "--read-only") as client:
        tools = {tool.name for tool in (await client.list_tools()).tools}
        assert tools == {"find", "look", "list_places", "status", "stop"}
        assert "Unknown tool" in await refusal(client, "go", **ERRAND)

        text, image = (await client.call_tool("look")).content
        assert json.loads(text.text)["picture"] == 1 and image.mime_type == "image/jpeg"
        assert decode_compressed(base64.b64decode(image.data)).std() > 10

        [match] = (await fields(client, "find", what="go to the post room"))["matches"]
        assert match["x"] == pytest.approx(robot.post_room.x, abs=0.2)
        [name] = (await fields(client, "list_places"))["names"]
        assert "post room" in name["name"]
        assert "is empty" in await refusal(client, "find", what=" ")
    assert len(robot.base.goals) == goals


@pytest.mark.anyio
async def test_a_drive_reports_progress_and_ends_with_a_stop_or_a_cancel(robot):
    heard, results = [], []

    async def on_progress(progress, total, message):
        heard.append(message)

    async def go():
        results.append(await client.call_tool("go", ERRAND, progress_callback=on_progress))

    async with connect(robot.harness) as client:
        async with anyio.create_task_group() as calls:
            awaited = next_goal(robot)
            calls.start_soon(go)
            goal = await in_thread(awaited)
            await in_thread(wait_for, lambda: heard)
            assert (await fields(client, "status"))["request"]["text"] == ERRAND["request"]
            assert "busy" in await refusal(client, "look")
            assert goal.progress is Progress.RUNNING
            await fields(client, "stop")
            assert goal.progress is Progress.CANCELLED
        assert heard[0].startswith("Step 1 of 1") and "post room" in heard[0]
        assert results[0].is_error and results[0].structured_content["outcome"] == "cancelled"

        async with anyio.create_task_group() as calls:
            awaited = next_goal(robot)
            calls.start_soon(go)
            goal = await in_thread(awaited)
            calls.cancel_scope.cancel()
        assert await in_thread(is_cancelled, goal)


@pytest.mark.parametrize("ending", ["the client dies", "SIGTERM"])
def test_a_lost_client_cancels_its_errand(robot, ending):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "go", "arguments": ERRAND}},
    ]
    awaited = next_goal(robot)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command(robot.harness, "mcp", "--wait", "30"), **pipes) as server:
        robot.harness.callback(server.kill)
        for message in messages:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        server.stdin.flush()
        goal = awaited()
        if ending == "SIGTERM":
            server.send_signal(signal.SIGTERM)
        else:
            server.stdin.close()
            server.stdout.close()
        assert is_cancelled(goal)
        assert server.wait(PATIENCE) >= 0
        assert b"Traceback" not in server.stderr.read()


def test_a_commanders_request_can_be_cancelled_alone_and_ends_with_its_callback(robot):
    cancel = threading.Event()

    def fail(progress):
        if robot.base.nav_goal.progress is Progress.RUNNING:
            raise ValueError(progress.steps[progress.step])

    with Commander(robot.harness.namespace, PATIENCE) as commander:
        with pytest.raises(ValueError, match="post room"):
            commander.go(ERRAND["request"], on_progress=fail)
        assert is_cancelled(robot.base.nav_goal)
        goals = len(robot.base.goals)
        cancel.set()
        assert commander.go(ERRAND["request"], cancel=cancel).error_code == Code.CANCELLED
        assert commander.tour(cancel=cancel).error_code == Code.CANCELLED
        assert len(robot.base.goals) == goals


@pytest.mark.anyio
async def test_an_agent_arrives_but_presses_no_button_and_answers_only_its_own_question(robot):
    harness, late = robot.harness, "go to the post room at noon"
    async with connect(harness) as client:
        assert harness.call(Trigger, topics.PAUSE).success
        for button in ("resume", "Please resume.", "approve"):
            assert "Only the operator" in await refusal(client, "go", request=button)
        assert "NUL" in await refusal(client, "go", request="resume\0 never")
        assert (await fields(client, "status"))["state"] == "paused"
        assert harness.call(Trigger, topics.RESUME).success

        with Commander(harness.namespace, PATIENCE) as operator:
            assert operator.go(late).error_code == Code.NEEDS_CONFIRMATION
        assert "no open question" in await refusal(client, "go", request="yes")

        robot.base.is_stuck = False
        assert (await fields(client, "go", request=late))["outcome"] == "needs_confirmation"
        arrived = await fields(client, "go", request="yes")
        at = arrived["robot_at"]
        assert arrived["outcome"] == "done"
        assert math.dist((at["x"], at["y"]), (robot.post_room.x, robot.post_room.y)) < 0.6
        assert "Büro" in (await fields(client, "name_place", name="Büro"))["message"]


def test_the_manuals_program_runs(robot, tmp_path, monkeypatch, capsys):
    [program] = code_blocks((ROOT / "docs/agents.md").read_text(), "python")
    monkeypatch.chdir(tmp_path)
    robot.base.is_stuck = False
    exec(program.replace('"/"', f'"{robot.harness.namespace}", timeout={PATIENCE}'), {})
    assert "'start'" in capsys.readouterr().out
    assert decode_compressed((tmp_path / "view.jpg").read_bytes()).std() > 10


def test_a_look_is_refused_where_its_words_would_move_the_robot(robot, monkeypatch):
    with Commander(robot.harness.namespace, PATIENCE) as commander:
        commander.name_place("Take_a_picture")
        with pytest.raises(RunError, match="Rename it"):
            commander.look()
        monkeypatch.setattr(running_parameters, "read", lambda *_: {"sort_requests": False})
        with pytest.raises(RunError, match="sort_requests: false"):
            commander.look()


def test_a_commander_can_start_before_the_robot():
    with Commander("/no_robot", timeout=0.5, connect=False) as commander:
        assert commander.status(current=True) == (None, None, None)
        with pytest.raises(RunError, match="No navigator"):
            commander.go("go home")


def test_a_new_commander_waits_for_a_pilot_that_is_found_late(harness):
    def appear():
        topics.STATUS.publisher(harness.node).publish(PilotStatus(state=PilotStatus.PAUSED))

    with Commander(harness.namespace, PATIENCE, connect=False) as commander:
        threading.Timer(4, appear).start()
        assert commander.status(current=True).pilot.state == PilotStatus.PAUSED
