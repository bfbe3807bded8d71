cmake_minimum_required(VERSION 3.16)
project(irobot_create_msgs)

set(INTERFACE_DEPENDENCIES action_msgs std_msgs)
set(INTERFACES action/Dock.action action/Undock.action msg/DockStatus.msg)
include(../../interfaces.cmake)
ament_package()
