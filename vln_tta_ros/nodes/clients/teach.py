"""Teach-in on a running robot's topics. Nothing here moves it."""

from collections.abc import Callable

from rclpy.node import Node
from rclpy.parameter import Parameter

from vln_tta_ros.core.errors import RunError
from vln_tta_ros.core.observation import Observation
from vln_tta_ros.nodes.common.waiting import Waiter
from vln_tta_ros.nodes.pilot.nav2_robot import Nav2Robot
from vln_tta_ros.pilot.demonstration_recorder import DemonstrationRecorder
from vln_tta_ros.pilot.settings import PilotSettings


def record_drive(
    node: Node, settings: PilotSettings, sim_time: bool, seconds: float, ends: Callable[[], bool]
) -> list[Observation]:
    node.set_parameters([Parameter("use_sim_time", value=sim_time)])
    waiter = Waiter(node.get_clock())
    robot = Nav2Robot(node, settings, waiter, lambda: None)
    recorder = DemonstrationRecorder(robot, settings)
    if not waiter.until(robot.hears_all, seconds, steady=True):
        raise RunError(
            f"The camera, the laser or the pose is silent in {node.get_namespace()}. "
            "'vln-tta doctor' says which."
        )
    try:
        return recorder.record(ends)
    finally:
        recorder.end()
