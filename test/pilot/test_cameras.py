"""The registry of cameras, and the frames in which two fisheye circles come."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from sim_bridge.robot.offline import OfflineRobot
from sim_bridge.robot.rig import RobotSpec
from support import ROOT
from support.robot import PilotHarness
from vln_tta_ros.core.errors import InputError
from vln_tta_ros.core.observation import ViewFeatures
from vln_tta_ros.pilot.cameras import equirectangular
from vln_tta_ros.pilot.cameras.registry import CAMERA_KINDS, camera_kind
from vln_tta_ros.pilot.settings import PilotSettings

FISHEYE = RobotSpec("dual_fisheye", pose_noise=0)
BANDS = [(0, 36), (18, 18), (36, 0)]


def with_bands(pixels, above, below, colour=0):
    return np.pad(pixels, ((above, below), (0, 0), (0, 0)), constant_values=colour)


def robot_with_bands(*bands):
    class Banded(OfflineRobot):
        def pictures(self, after):
            [picture] = super().pictures(after)
            return [picture._replace(pixels=with_bands(picture.pixels, *bands))]

    return Banded


def test_a_new_kind_needs_only_its_class_and_a_line_in_the_registry(tmp_path, monkeypatch):
    class Negative(equirectangular.EquirectangularCamera):
        def stitch(self, pixels, mask, yaw, width):
            return super().stitch(255 - pixels, mask, yaw, width)

    usual = PilotHarness(tmp_path).look().panorama
    monkeypatch.setattr(equirectangular, "Negative", Negative, raising=False)
    monkeypatch.setitem(CAMERA_KINDS, "negative", "equirectangular:Negative")
    harness = PilotHarness(tmp_path)
    harness.pilot = type(harness.pilot)(
        harness.robot, PilotSettings(camera="negative", state_dir=str(tmp_path))
    )
    assert (harness.look().panorama == 255 - usual).all()


def test_an_unknown_kind_is_refused():
    with pytest.raises(InputError, match="Did you mean 'ring'"):
        camera_kind("rings")


def test_only_a_ring_has_several_topics():
    assert PilotSettings(camera="ring", camera_topic="a,b").camera_topics == ["a", "b"]
    for camera, topics in (("spin", "a,b"), ("dual_fisheye", "a,b"), ("ring", "")):
        with pytest.raises(InputError, match="Name one"):
            PilotSettings(camera=camera, camera_topic=topics)


def test_reading_the_settings_imports_no_camera():
    code = (
        "import sys; from vln_tta_ros.pilot.settings import PilotSettings; PilotSettings(); "
        "assert not {'cv2', 'scipy', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


@pytest.mark.parametrize("bands", BANDS)
def test_circles_in_a_video_frame_are_stitched_as_they_are_alone(tmp_path, bands):
    alone = PilotHarness(tmp_path, FISHEYE).look().panorama
    framed = PilotHarness(tmp_path, FISHEYE, robot=robot_with_bands(*bands)).look().panorama
    assert (alone == framed).all()


def test_the_mask_of_a_video_frame_covers_its_band_too(tmp_path):
    [picture] = PilotHarness(tmp_path, FISHEYE).trial.rig.pictures()
    mask = with_bands(np.full_like(picture.pixels, 255), 0, 36)
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    robot = robot_with_bands(0, 36)
    masked = PilotHarness(tmp_path, FISHEYE, robot=robot, mask=str(tmp_path / "mask.png"))
    assert (masked.look().panorama == PilotHarness(tmp_path, FISHEYE).look().panorama).all()


def test_a_frame_that_holds_more_than_the_circles_is_refused(tmp_path):
    with pytest.raises(InputError, match="circles must lie side by side"):
        PilotHarness(tmp_path, FISHEYE, robot=robot_with_bands(0, 36, 200)).look()


def test_circles_in_a_video_frame_are_refused_as_a_panorama_with_the_remedy(tmp_path):
    robot = robot_with_bands(0, 36)
    with pytest.raises(InputError, match="Set camera to dual_fisheye"):
        PilotHarness(tmp_path, FISHEYE, robot=robot, camera="equirectangular").look()


@pytest.mark.parametrize(
    ("camera", "bands"),
    [("dual_fisheye", (0, 0)), ("dual_fisheye", (0, 36)), ("equirectangular", (0, 0))],
)
def test_see_stitches_circles_and_leaves_a_panorama_alone(
    cli, tmp_path, monkeypatch, camera, bands
):
    encoded = []

    class Encoder:
        def encode(self, panorama, heading):
            encoded.append(panorama)
            return ViewFeatures("blip-captions", captions=("a room",) * 36)

    loader = "vln_tta_ros.navigator.encoder_loading.load_policy_encoder"
    monkeypatch.setattr(loader, lambda settings: Encoder())
    [panorama] = PilotHarness(tmp_path).trial.rig.pictures()
    [picture] = PilotHarness(tmp_path, RobotSpec(camera, pose_noise=0)).trial.rig.pictures()
    cv2.imwrite(str(tmp_path / "picture.png"), with_bands(picture.pixels, *bands)[..., ::-1])
    cli("see", tmp_path / "picture.png")
    assert np.abs(encoded[0].astype(int) - panorama.pixels).mean() < 3
