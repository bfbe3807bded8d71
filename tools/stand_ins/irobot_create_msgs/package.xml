<?xml version="1.0"?>
<package format="3">
  <name>irobot_create_msgs</name>
  <version>0.0.0</version>
  <description>A stand-in for the simulated robot, where the real package cannot be had.</description>
  <maintainer email="maintainers@example.invalid">The vln_tta_ros project</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
