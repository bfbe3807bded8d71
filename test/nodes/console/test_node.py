"""The console node alone, with the test in the place of the navigator and the pilot."""

import os
import pty
import re
import subprocess
import sys
import time

import numpy as np
import pytest

from support import require_ros

require_ros()

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point, Polygon
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rcl_interfaces.msg import ParameterValue
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import CompressedImage, Image

from support.console import SEARCH, expect, start_console
from support.fake_console import jpeg
from support.robot_on_topics import command
from support.ros import RosHarness, wait_for
from vln_tta_ros import msg, srv
from vln_tta_ros.nodes.common import diagnostics, topics
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.nodes.common.process import every
from vln_tta_ros.nodes.console.health import with_remedy

PICTURE = CompressedImage(format="jpeg", data=jpeg("red"))
SIGHTING = msg.PlaceMatch(
    place="thing 7",
    score=0.8,
    is_sighting=True,
    thing=Point(x=9.0, y=1.0),
    seen=Time(sec=int(time.time()) - 7300),
    picture=PICTURE,
)
ROOMS = [msg.PlaceMatch(name="hall"), msg.PlaceMatch(name="kitchen", x=8.0)]


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    with RosHarness(tmp_path_factory.mktemp("node")) as harness:
        harness.link = start_console(harness)[1]
        yield harness


def play_navigator(node):
    episode = msg.Episode(episode_id="e", instruction="find the ball")
    active = State(id=State.PRIMARY_STATE_ACTIVE)
    for kind, name, fields in (
        (GetState, "navigator/get_state", dict(current_state=active)),
        (srv.Where, "where", dict(matches=[SIGHTING])),
        (srv.ListPlaces, "list_places", dict(revision="1", rooms=ROOMS)),
        (
            srv.ListEpisodes,
            "list_episodes",
            dict(episodes=[episode], routes=[Polygon()], verdicts=[0]),
        ),
    ):
        response = kind.Response(**fields)
        node.create_service(kind, name, lambda *_, response=response: response)
    status = DiagnosticStatus(
        name=diagnostics.status_name(node.get_namespace(), "navigator"),
        values=[KeyValue(key="learnt", value="It has seen 14 things.")],
    )
    publisher = topics.Topic(diagnostics.TOPIC, DiagnosticArray).publisher(node)
    every(node, 0.5, lambda: publisher.publish(DiagnosticArray(status=[status])))


def test_the_page_names_what_is_missing_and_shows_what_the_messages_hold(harness, open_page):
    node, operator = harness.node, open_page(harness.link, "desktop")
    page = operator.page
    expect(page.locator("#banner")).to_contain_text("The navigator is not running")
    expect(page.locator("#map-note")).to_contain_text("No map has come")
    play_navigator(node)
    expect(page.locator("#labels")).to_contain_text("kitchen")
    operator.type(SEARCH, "ball")
    expect(page.locator("#results")).to_contain_text("Near the kitchen80% likely · 2 hr. ago")
    operator.sees(page.locator("#results img"))

    steps = ["find the ball", "go back"]
    requests, replies = topics.REQUEST.publisher(node), topics.REPLY.publisher(node)
    requests.publish(msg.Reply(text="both", kind="place", steps=steps, step=1))
    expect(operator.activity).to_contain_text("find the ball ✓go back (now)")
    requests.publish(msg.Reply())
    for code, title in (
        ("NOT_APPROVED", "Refused"),
        ("NOT_FOUND", "It is not there"),
        ("UNCONFIRMED", "Not sure"),
    ):
        fields = dict(kind="goal", confidence=0.99, picture=PICTURE)
        replies.publish(msg.Reply(error_code=getattr(msg.Reply, code), **fields))
        expect(operator.activity.get_by_role("heading")).to_have_text(title)
    operator.sees(operator.activity.get_by_role("img"))

    errands = operator.tab("Errands")
    errands.locator(".errand").click()
    expect(errands).to_contain_text("gives no pictures")
    evidence = srv.GetEvidence.Response(matches=[SIGHTING], picture=PICTURE)
    node.create_service(srv.GetEvidence, "get_evidence", lambda *_: evidence)
    operator.wait(lambda: time.sleep(0.5) or "matches" in operator.send(do="evidence", episode="e"))
    errands.locator(".errand").dblclick()
    expect(errands.get_by_role("img")).to_have_count(2)
    expect(operator.tab("Health")).to_contain_text("It has seen 14 things.")


def test_the_camera_is_subscribed_to_only_while_someone_looks(harness, open_page):
    node, operator = harness.node, open_page(harness.link, "desktop")
    topic = GetParameters.Response(values=[ParameterValue(string_value="front/image, back/image")])
    node.create_service(GetParameters, "pilot/get_parameters", lambda *_: topic)
    camera = node.create_publisher(Image, "front/image", 1)
    frame = MESSAGES.image(np.zeros((120, 1920, 3), np.uint8), MESSAGES.header(0))
    timer = every(node, 0.2, lambda: camera.publish(frame))
    assert camera.get_subscription_count() == 0
    tab = operator.tab("Camera")
    expect(tab.get_by_role("img")).to_have_js_property("naturalWidth", 960)
    expect(tab.get_by_role("img")).not_to_have_attribute(
        "src", tab.get_by_role("img").get_attribute("src")
    )
    timer.cancel()
    expect(tab).to_contain_text("No picture comes on")
    expect(tab.get_by_role("img")).to_have_count(0)
    operator.tab("Places")
    wait_for(lambda: camera.get_subscription_count() == 0)


def test_the_link_goes_to_the_terminal_and_never_to_the_output(harness, tmp_path):
    assert "token" not in harness.log("console") and "--pair" in harness.log("console")
    ours, terminal = pty.openpty()
    words = ["setsid", "--ctty", *command(harness, "console", "--port", "0", "--state", tmp_path)]
    with subprocess.Popen(words, stdin=terminal, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.readline()
        process.terminate()
        output += process.stdout.read()
    assert process.returncode == 0
    assert "The console is at" in output and "token" not in output
    os.set_blocking(ours, False)
    assert re.search(rb"http://127.0.0.1:\d+/#token=\w{32}", os.read(ours, 4096))
    os.close(ours)
    os.close(terminal)


def test_a_warning_has_a_remedy_or_is_not_shown():
    rollback = "The auxiliary branch collapsed, and was rolled back to version 3."
    assert with_remedy("adapter", "warning", rollback) == ("ok", "")
    full = "The disk is full. Free some space."
    assert with_remedy("navigator", "warning", full) == ("warning", full)
    level, message = with_remedy("pilot", "error", "Nothing has come on /scan for 2 s.")
    assert level == "error" and "Check that the robot's sensors" in message


def test_it_needs_no_torch():
    code = "import sys, vln_tta_ros.nodes.console.node; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
