cmake_minimum_required(VERSION 3.16)
project(tf2_msgs)

set(INTERFACE_DEPENDENCIES geometry_msgs)
set(INTERFACES msg/TFMessage.msg)
include(../../interfaces.cmake)
ament_package()
