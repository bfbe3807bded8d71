import shutil

import pytest

from support.house_robot import HouseRobot


@pytest.fixture(scope="session")
def toured(tmp_path_factory):
    robot = HouseRobot(tmp_path_factory.mktemp("toured"))
    robot.agent.tour(robot.body)
    return robot.state


@pytest.fixture
def toured_robot(toured, tmp_path):
    """Makes a robot with these settings, in a house that it has toured."""
    return lambda **values: HouseRobot(shutil.copytree(toured, tmp_path / "state"), **values)
