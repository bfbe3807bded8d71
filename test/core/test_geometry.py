import math
import random

import pytest

from vln_tta_ros.core import geometry
from vln_tta_ros.core.observation import Pose


def test_heading_runs_clockwise_from_y():
    assert geometry.bearing((0, 0, 0), (0, 2, 0)) == (0, 0, 2)
    assert geometry.bearing((0, 0, 0), (1, 0, 1))[:2] == pytest.approx((math.pi / 2, math.pi / 4))


def test_a_heading_along_y_is_a_ros_yaw_of_ninety_degrees():
    half = math.sqrt(0.5)
    assert geometry.to_quaternion(0, 0) == pytest.approx((0, 0, half, half))


def test_every_view_is_its_own_nearest():
    assert [geometry.nearest_view(*geometry.view_angles(v)) for v in range(36)] == list(range(36))


def test_a_pose_survives_a_quaternion_exactly():
    rng = random.Random(0)
    angles = [(rng.uniform(-7, 7), rng.uniform(-1.2, 1.2)) for _ in range(2000)]
    for heading, elevation in angles + [geometry.view_angles(view) for view in range(36)]:
        pose = Pose((0, 0, 0), heading, elevation)
        quaternion = geometry.to_quaternion(pose.heading, pose.elevation)
        assert Pose((0, 0, 0), *geometry.from_quaternion(quaternion)) == pose
