<?xml version="1.0"?>
<!-- The pilot, its watchdog, the navigator and the adapter, on a robot that already runs Nav2. -->
<launch>
  <arg name="policy" default="" description="A folder, none or demo. Empty leaves it to the config"/>
  <arg name="config" default="$(find-pkg-share vln_tta_ros)/config/robot.yaml"
       description="A parameter file for all the nodes"/>
  <arg name="adapt" default="" description="The adaptation method. Empty leaves it to the config"/>
  <arg name="device" default="" description="auto, cpu or cuda. Empty leaves it to the config"/>
  <arg name="state_dir" default="" description="Journal, weights and places. Likewise"/>
  <arg name="building" default="" description="Names the map of places. Likewise"/>
  <arg name="camera" default="" description="forward, equirectangular, dual_fisheye, ring or spin. Likewise"/>
  <arg name="camera_topic" default="" description="Raw or compressed images. Likewise"/>
  <arg name="scan_topic" default="" description="A LaserScan or an OccupancyGrid. Likewise"/>
  <arg name="approval" default="" description="true waits for approval of each waypoint. Likewise"/>
  <arg name="namespace" default="" description="The robot's, as given to Nav2"/>
  <arg name="use_sim_time" default="" description="true in a simulator. Empty leaves it to the config"/>
  <arg name="pilot" default="true" description="Start the pilot and its watchdog here"/>
  <arg name="navigator" default="true" description="Start the navigator and the adapter here"/>
  <arg name="console" default="false" description="true serves the operator's web page"/>
  <arg name="console_host" default="" description="0.0.0.0 admits phones. Empty leaves it to the config"/>
  <arg name="console_port" default="" description="Empty leaves it to the config"/>
  <arg name="respawn" default="false" description="true starts a node again when it exits"/>

  <group>
    <push-ros-namespace namespace="$(var namespace)"/>
    <!-- Your config comes after the shipped one, and so need hold only what differs. -->
    <set_parameters_from_file filename="$(find-pkg-share vln_tta_ros)/config/robot.yaml"/>
    <set_parameters_from_file filename="$(var config)"/>
    <!-- A node reads launch.NAME as NAME. A plain NAME would lose to a config's section for it. -->
    <set_parameter name="launch.use_sim_time" value="$(var use_sim_time)"
                   if="$(eval '\'$(var use_sim_time)\' != \'\'')"/>
    <set_parameter name="launch.policy" value="$(var policy)"
                   if="$(eval '\'$(var policy)\' != \'\'')"/>
    <set_parameter name="launch.adapt" value="$(var adapt)"
                   if="$(eval '\'$(var adapt)\' != \'\'')"/>
    <set_parameter name="launch.device" value="$(var device)"
                   if="$(eval '\'$(var device)\' != \'\'')"/>
    <set_parameter name="launch.state_dir" value="$(var state_dir)"
                   if="$(eval '\'$(var state_dir)\' != \'\'')"/>
    <set_parameter name="launch.building" value="$(var building)"
                   if="$(eval '\'$(var building)\' != \'\'')"/>
    <set_parameter name="launch.camera" value="$(var camera)"
                   if="$(eval '\'$(var camera)\' != \'\'')"/>
    <set_parameter name="launch.camera_topic" value="$(var camera_topic)"
                   if="$(eval '\'$(var camera_topic)\' != \'\'')"/>
    <set_parameter name="launch.scan_topic" value="$(var scan_topic)"
                   if="$(eval '\'$(var scan_topic)\' != \'\'')"/>
    <set_parameter name="launch.approval" value="$(var approval)"
                   if="$(eval '\'$(var approval)\' != \'\'')"/>
    <set_parameter name="launch.console_host" value="$(var console_host)"
                   if="$(eval '\'$(var console_host)\' != \'\'')"/>
    <set_parameter name="launch.console_port" value="$(var console_port)"
                   if="$(eval '\'$(var console_port)\' != \'\'')"/>

    <!-- No node's exit ends the launch: the watchdog must outlive the pilot. -->
    <node pkg="vln_tta_ros" exec="pilot" output="screen" if="$(var pilot)"
          respawn="$(var respawn)" respawn_delay="2"/>
    <node pkg="vln_tta_ros" exec="watchdog" output="screen" respawn="true" if="$(var pilot)"/>
    <node pkg="vln_tta_ros" exec="navigator" output="screen" if="$(var navigator)"
          respawn="$(var respawn)" respawn_delay="2"/>
    <node pkg="vln_tta_ros" exec="adapter" output="screen" if="$(var navigator)"
          respawn="$(var respawn)" respawn_delay="2"/>
    <!-- It reads no time, and following /clock would be most of its load. -->
    <node pkg="vln_tta_ros" exec="console" output="screen" if="$(var console)"
          respawn="$(var respawn)" respawn_delay="2">
      <param name="launch.use_sim_time" value="false"/>
    </node>
  </group>
</launch>
