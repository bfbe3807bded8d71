cmake_minimum_required(VERSION 3.16)
project(map_msgs)

set(INTERFACE_DEPENDENCIES std_msgs)
set(INTERFACES msg/OccupancyGridUpdate.msg)
include(../../interfaces.cmake)
ament_package()
