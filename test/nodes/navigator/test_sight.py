"""A forward camera over topics, with the real image model."""

import math

import pytest

from support import require_ros

require_ros()

from sim_bridge.nodes.node_processes import NodeProcesses
from sim_bridge.nodes.robot_stack import RobotStack
from sim_bridge.robot.rig import RobotSpec
from sim_bridge.scenes.furnished import rooms
from sim_bridge.scenes.furnished.house import furnished_house
from sim_bridge.scenes.world import Request
from support.ros import wait_for
from vln_tta_ros.action import Errand
from vln_tta_ros.core.codes import Code
from vln_tta_ros.core.transforms import planar, yaw_of
from vln_tta_ros.nodes.clients.services import call
from vln_tta_ros.nodes.common import topics
from vln_tta_ros.nodes.navigator.markers import MARKERS
from vln_tta_ros.srv import GetEvidence, Where

pytest.importorskip("embreex")


def test_what_an_operators_drive_has_shown_is_found_and_shown(tmp_path, siglip):
    house = furnished_house(0)
    [sofa] = [piece for piece in house.pieces if piece.kind is rooms.SOFA]
    x, y = (sum(span) / 2 for span in sofa.area)
    ahead = [sum(span) / 2 for span in sofa.gangway]
    yaw = math.atan2(y - ahead[1], x - ahead[0])
    spec = RobotSpec(camera="forward", camera_height=0.5, depth=True, has_map=True)
    settings = {"policy": "none", "state_dir": str(tmp_path / "state")}
    with NodeProcesses(tmp_path) as processes:
        stack = RobotStack(processes, spec, settings, house.world(), speed=1.5)
        node, base, client = processes.node, stack.trial.base, stack.client
        markers = []
        MARKERS.subscribe(node, markers.append)

        def say(text):
            client.connect(60, client.serves_all)
            client.send_errand(Errand.Goal(text=text), lambda feedback: None)
            return client.result().reply

        def seen():
            """The first frames may give another match, until the nearer ones are remembered."""
            best = call(node, Where, topics.WHERE, Where.Request(text="the sofa"), 60).matches[:1]
            return [each for each in best if math.dist((each.thing.x, each.thing.y), (x, y)) < 1.2]

        assert say("find the sofa").error_code == Code.NEEDS_CONFIRMATION
        assert say("no").error_code == Code.NONE
        for metres in (2.8, 2.0, 1.2):
            with stack.robot.lock:
                goal = base.drive(planar(x, y, yaw) @ planar(-metres, 0, 0))
            wait_for(lambda goal=goal: not base.running(goal.server))
            # A busy machine takes few key frames, and one view makes a sofa hardly likelier
            # than the armchair beside it.
            pause_end = base.time + 2
            wait_for(lambda pause_end=pause_end: base.time > pause_end)
        [match] = wait_for(seen)
        assert match.picture.data
        assert match.seen.sec > 1e9

        reply = say("find the couch")
        assert reply.error_code == Code.NONE, reply.message
        pose = (*base.pose[:2, 3], yaw_of(base.pose))
        assert Request("", "object", [sofa.box]).is_found_at(pose)
        asked = GetEvidence.Request(episode_id=reply.episode_id)
        evidence = call(node, GetEvidence, topics.GET_EVIDENCE, asked, 60)
        assert evidence.picture.data == reply.picture.data
        assert evidence.matches[0].is_sighting
        wait_for(lambda: markers and any(each.text for each in markers[-1].markers))
