"""A real office, at full size: its panorama, its map and one of its instructions."""

import math

import numpy as np
import pytest
import torch

from sim_bridge.robot.dock import SimCharger
from support import R2R_POLICY, load
from support.coda import CodaOffice
from vln_tta_ros.core import options
from vln_tta_ros.core.decision import Outcome
from vln_tta_ros.core.episode import Instruction
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.feature_names import VIT
from vln_tta_ros.core.protocols import Cancelled
from vln_tta_ros.core.transforms import TransformTree, planar
from vln_tta_ros.navigator.agent import Agent
from vln_tta_ros.perception.camera.images import decode_compressed
from vln_tta_ros.perception.encoders.vit.crops import crop_views
from vln_tta_ros.perception.encoders.vit.weights import load_vit, weights_file
from vln_tta_ros.pilot.pilot import Pilot
from vln_tta_ros.pilot.robot import Picture
from vln_tta_ros.pilot.settings import PilotSettings


class InTheOffice:
    """A robot that stands still, and a body around its pilot. Its first goal ends the episode."""

    drives = True
    charger = SimCharger(None)

    def __init__(self, office, state):
        self.map, self._panorama = office.map, decode_compressed(office.jpeg)
        self.transforms = TransformTree()
        self.transforms.set("map", "odom", planar(*office.start, 1.0))
        self.transforms.set("odom", "base_link", planar(0, 0, office.yaw - 1.0))
        self._pilot = Pilot(self, options.build(PilotSettings, {"state_dir": str(state)}))

    def now(self):
        return 0.0

    def wait(self, ready, seconds):
        return ready()

    def pictures(self, after):
        return [Picture(self._panorama, "camera")]

    def ranges(self, after):
        return self.map

    def costmap(self):
        return None

    def floor_map(self):
        return None

    def drive(self, pose):
        self.goal = pose[:2, 3]
        raise Cancelled("That is all.")

    def send(self, request):
        self._request = request

    def receive(self):
        return self._pilot.answer(self._request)

    def end(self, episode):
        self._pilot.end()


@pytest.fixture
def vit_file(shared):
    try:
        return weights_file(VIT, "")
    except InputError:
        pytest.skip("needs google/vit-base-patch16-224, which ./run test downloads where it can")


@torch.no_grad()
def test_the_vit_equals_that_of_transformers_on_the_real_panorama(data_root, vit_file):
    from transformers import ViTConfig, ViTModel

    panorama = decode_compressed((data_root / "robot/coda_panorama.jpg").read_bytes())
    images = torch.from_numpy(crop_views(panorama, 0.0)[[14, 21]]).permute(0, 3, 1, 2) / 127.5 - 1
    config = ViTConfig(layer_norm_eps=1e-6)
    theirs = ViTModel.from_pretrained(vit_file.parent, config=config, add_pooling_layer=False)
    wanted = theirs.eval()(images).last_hidden_state[:, 0]
    torch.testing.assert_close(load_vit(VIT, vit_file)(images), wanted, atol=1e-3, rtol=0)


def test_the_vit_and_a_full_size_duet_lead_to_a_goal_in_free_space(
    cli, shared, data_root, vit_file, tmp_path
):
    torch.manual_seed(0)
    tensors = {
        f"module.{name}": torch.ones(shape) if len(shape) == 1 else 0.03 * torch.randn(shape)
        for name, shape in load(shared / "specs/manifests/duet-r2r.json").items()
    }
    torch.save({"vln_bert": {"state_dict": tensors}}, tmp_path / "duet")
    del tensors
    words, known = tmp_path / "vocab.txt", (R2R_POLICY / "vocab.txt").read_text().splitlines()
    # As long as BERT's own, which would need the network.
    words.write_text("\n".join(known + [f"[unused{n}]" for n in range(len(known), 30522)]))
    cli("import", tmp_path / "duet", "--vocab", words, "--out", tmp_path / "policy")
    (tmp_path / "duet").unlink()
    agent = Agent({"policy": str(tmp_path / "policy"), "adapt": "none", "state_dir": str(tmp_path)})
    # Its weights are random, so it is kept from stopping at once.
    agent.model.method_chain.combine = lambda frozen, _: (
        frozen.index_fill(0, torch.tensor(0), -50),
        False,
    )

    office = CodaOffice(data_root / "robot")
    robot = InTheOffice(office, tmp_path)
    [step] = agent.follow(Instruction(office.instruction), robot).steps
    assert step.outcome is Outcome.CANCELLED and step.observation.views.vectors.shape == (36, 768)
    assert np.linalg.matrix_rank(step.observation.views.vectors) == 36
    np.testing.assert_allclose(robot.goal, step.proposed.pose.position[:2], atol=1e-6)
    assert math.dist(robot.goal, office.start) >= 0.75 and office.is_drivable(robot.goal)
