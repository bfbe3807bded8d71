"""Ends the launch when one of sim.launch.xml's nodes exits. Humble's XML has no `on_exit`."""

from launch.actions import RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessExit
from launch_ros.actions import Node

from launch import Action, LaunchDescription


def is_ours(action: Action) -> bool:
    return isinstance(action, Node) and "/lib/vln_tta_ros/" in action.process_details["cmd"][0]


def generate_launch_description() -> LaunchDescription:
    handler = OnProcessExit(target_action=is_ours, on_exit=[Shutdown()])
    return LaunchDescription([RegisterEventHandler(handler)])
