"""Finding the actions that move one robot's base, in the ROS graph."""

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

CANCEL = "/_action/cancel_goal"
FEEDBACK = "/_action/feedback"
STATUS = "/_action/status"
_SEND = "/_action/send_goal"
# Nav2's default names and their types. An action comes before those that its server calls, or the
# server would take the end of a step for success, and go on.
_NAV2 = {
    "follow_waypoints": "FollowWaypoints",
    "follow_gps_waypoints": "FollowGPSWaypoints",
    "follow_object": "FollowObject",
    "dock_robot": "DockRobot",
    "undock_robot": "UndockRobot",
    "navigate_through_poses": "NavigateThroughPoses",
    "navigate_to_pose": "NavigateToPose",
    "assisted_teleop": "AssistedTeleop",
    "spin": "Spin",
    "backup": "BackUp",
    "drive_on_heading": "DriveOnHeading",
    "follow_path": "FollowPath",
}
_CREATE_3 = (  # the base of a TurtleBot 4
    "Dock",
    "DockServo",
    "Undock",
    "NavigateToPosition",
    "WallFollow",
    "DriveArc",
    "DriveDistance",
    "RotateAngle",
)
_TYPES = (
    *(f"irobot_create_msgs/action/{kind}" for kind in _CREATE_3),
    "opennav_docking_msgs/action/DockRobot",  # on Humble
    "opennav_docking_msgs/action/UndockRobot",
    *(f"nav2_msgs/action/{kind}" for kind in _NAV2.values()),
)


def find_moving_actions(node: Node) -> list[str]:
    """Return the full names of the actions that move the robot, in the order to cancel them in.

    They are those in the node's own namespace that have one of Nav2's names or a moving type, and
    all that the pilot sends goals to. So an arm's are left out, and another robot's.
    """
    own_namespace = node.get_namespace().rstrip("/")
    ranks = dict.fromkeys(_pilots_actions(node), 0)
    for service, types in node.get_service_names_and_types():
        action = service.removesuffix(_SEND).removesuffix(CANCEL)
        namespace, _, name = action.rpartition("/")
        if action == service or namespace != own_namespace:
            continue
        kind = types[0].removesuffix("_SendGoal")
        if name in _NAV2:
            kind = f"nav2_msgs/action/{_NAV2[name]}"
        if kind in _TYPES:
            ranks[action] = _TYPES.index(kind)
    return sorted(ranks, key=ranks.__getitem__)


def _pilots_actions(node: Node) -> list[str]:
    try:
        clients = node.get_client_names_and_types_by_node("pilot", node.get_namespace())
    except rclpy_implementation.NodeNameNonExistentError:
        return []
    return [name.removesuffix(_SEND) for name, _ in clients if name.endswith(_SEND)]
