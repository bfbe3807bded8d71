cmake_minimum_required(VERSION 3.16)
project(nav2_msgs)

set(INTERFACE_DEPENDENCIES action_msgs builtin_interfaces geometry_msgs)
set(INTERFACES
  action/DockRobot.action
  action/NavigateThroughPoses.action
  action/NavigateToPose.action
  action/Spin.action
  action/UndockRobot.action
)
include(../../interfaces.cmake)
ament_package()
