import pytest


@pytest.fixture
def harness(tmp_path):
    from support.ros import RosHarness

    with RosHarness(tmp_path) as harness:
        yield harness


@pytest.fixture(scope="session")
def toured(tmp_path_factory):
    """The state folder of a robot with a map, after a tour of the demo's house."""
    from sim_bridge.robot.offline import OfflineRobot, PilotBody
    from sim_bridge.robot.trial import Trial
    from support.robot import ASSIGNMENTS
    from support.robot_on_topics import MAPPED
    from vln_tta_ros.navigator.agent import Agent

    state, trial = tmp_path_factory.mktemp("toured"), Trial(MAPPED)
    trial.put(ASSIGNMENTS[0])
    values = MAPPED.pilot_settings() | {"state_dir": str(state)}
    Agent(values).tour(PilotBody(OfflineRobot(trial.base, trial.rig, 0.5), values))
    return state
