import os

import pytest

from support import load, require_ros

require_ros()

from rcl_interfaces.srv import ListParameters
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader
from std_srvs.srv import Trigger

from sim_bridge.nodes.bridge import Bridge
from support.episodes import assert_same_episode, follow, house_body, quick_settings
from support.ros import outcome, wait_for
from vln_tta_ros import msg
from vln_tta_ros.core.decision import BodyRequest
from vln_tta_ros.core.errors import RunError
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.common.conversion import MESSAGES
from vln_tta_ros.srv import Feedback
from vln_tta_ros.storage.episodes import messages
from vln_tta_ros.storage.episodes.journal import Journal

EAM = {"eam.buffer_size": 4, "eam.batch_size": 2}


def test_weights_reach_the_navigator_through_a_crash_and_a_reset(harness):
    harness.start("navigator", lockstep=True, benchmark=True, **EAM)
    adapter = harness.start("adapter", commit_every=3, **EAM)
    acknowledgement, bridge = (
        harness.inbox(topics.ACKNOWLEDGEMENT),
        Bridge(harness.node, lambda: None),
    )
    bridge.connect()

    def version_used(number):
        follow(bridge, number)
        return (
            Journal(harness.folder / "state").entries()[-1].read().steps[0].proposed.weights_version
        )

    assert [version_used(number) for number in range(4)] == [0, 0, 0, 1]
    skipped, updated = msg.Acknowledgement.SKIPPED, msg.Acknowledgement.UPDATED
    assert [acknowledgement().verdict for _ in range(4)] == [skipped, skipped, updated, updated]

    adapter.kill()
    adapter.wait()
    adapter = harness.start("adapter", commit_every=3, **EAM)
    redone = acknowledgement()
    assert (redone.verdict, redone.weights.version) == (updated, 3)
    assert harness.call(Trigger, "adapter/reset").success
    version_used(4)
    assert (acknowledgement().verdict, version_used(5)) == (skipped, 4)

    adapter.terminate()
    assert adapter.wait(30) == 0
    assert load(harness.folder / "state/adaptation/colour-histogram/manifest.json")["cursor"] == 6
    with pytest.raises(RunError, match="adapter has gone"):
        version_used(6)


SLOW_METHOD = """
import os, pathlib, time
from vln_tta_ros.adaptation.method import Method

class Slow(Method):
    def after_feedback(self, episode, success, journal):
        folder = pathlib.Path(os.environ["SLOW_FOLDER"])
        (folder / "training").touch()
        while not (folder / "finish").exists():
            time.sleep(0.02)
        return True
"""


def test_the_adapter_answers_others_while_it_trains_on_feedback(harness, monkeypatch):
    (harness.folder / "slow.py").write_text(SLOW_METHOD)
    monkeypatch.setenv("PYTHONPATH", str(harness.folder), prepend=os.pathsep)
    monkeypatch.setenv("SLOW_FOLDER", str(harness.folder))
    follow(Agent(quick_settings(harness.folder / "state")))
    harness.start("adapter", adapt="slow:Slow")
    clients = [
        harness.node.create_client(kind, name)
        for kind, name in ((Feedback, topics.FEEDBACK), (Trigger, "adapter/reset"))
    ]
    harness.call(ListParameters, "adapter/list_parameters")
    wait_for(lambda: all(client.service_is_ready() for client in clients))
    feedback = clients[0].call_async(Feedback.Request(success=True))
    wait_for((harness.folder / "training").exists)
    reset = clients[1].call_async(Trigger.Request())
    assert "adapt" in harness.call(ListParameters, "adapter/list_parameters").result.names
    assert not feedback.done() and not reset.done()
    (harness.folder / "finish").touch()
    assert outcome(feedback).accepted and "version 2" in outcome(reset).message


def test_lockstep_fails_when_the_adapter_has_another_journal(harness):
    harness.start("navigator", lockstep=True)
    harness.start("adapter", state_dir=harness.folder / "elsewhere")
    (bridge := Bridge(harness.node, lambda: None)).connect()
    with pytest.raises(RunError, match="the navigator's state_dir"):
        follow(bridge)


def test_a_body_that_goes_in_mid_episode_is_noticed(harness):
    harness.start("navigator", adapt="none")
    look, waypoint = harness.inbox(topics.LOOK), harness.inbox(topics.WAYPOINT)
    observations, goal_handle = (
        topics.OBSERVATION.publisher(harness.node),
        harness.send_instruction("Go left."),
    )
    request = BodyRequest(look().episode_id, 0)
    wait_for(observations.get_subscription_count)
    observations.publish(MESSAGES.observation(request, house_body().answer(request), 0))
    waypoint()
    harness.node.destroy_publisher(observations)
    assert "The body has gone" in harness.result(goal_handle).error_msg


def test_the_sim_bridge_runs_from_its_parameters(harness):
    harness.start("navigator")
    flags = {"dataset": "house", "split": "demo", "limit": 2, "out": harness.folder / "out"}
    assert harness.start("sim_bridge", **flags).wait(120) == 0
    assert load(harness.folder / "out/metrics.json")["episodes"] == 2


def test_rclpy_decodes_the_journal(tmp_path):
    episode = follow(Agent(quick_settings(tmp_path)))
    kinds = {"vln_tta_ros/msg/Step": msg.Step, "vln_tta_ros/msg/Episode": msg.Episode}
    with Reader(Journal(tmp_path).entries()[0].path) as reader:
        *steps, end = (
            deserialize_message(bytes(d), kinds[c.msgtype]) for c, _, d in reader.messages()
        )
    assert_same_episode(messages.read_episode(end, steps), episode)
