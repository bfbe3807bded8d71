<?xml version="1.0"?>
<!-- The sim bridge, the navigator and the adapter, in lockstep. It ends with the last episode. -->
<launch>
  <arg name="dataset" default="house" description="house, or a benchmark: r2r, reverie and so on"/>
  <arg name="split" default="$(eval '\'demo\' if \'$(var dataset)\' == \'house\' else \'val_unseen\'')"
       description="By default, demo for the house and val_unseen otherwise"/>
  <arg name="data" default="" description="The data root"/>
  <arg name="features" default="" description="View features, in place of the data root's"/>
  <arg name="panoramas" default="" description="Pictures to send in place of features"/>
  <arg name="order" default="authors" description="authors, file, shuffle or by-building"/>
  <arg name="limit" default="0" description="Run only this many episodes; 0 means all"/>
  <arg name="out" default="runs/sim" description="The folder for the results"/>
  <arg name="state_dir" default="$(var out)/$(anon state)"
       description="Journal and weights. By default each run starts from nothing, in a new folder"/>
  <arg name="config" default="" description="A parameter file for all three nodes"/>
  <arg name="policy"
       default="$(eval '\'indoor-v2\' if \'$(var dataset)\' != \'house\' and \'$(var config)\' == \'\' else \'\'')"
       description="A folder or a name. By default the config's; without one, indoor-v2 on a benchmark"/>
  <arg name="adapt" default="$(eval '\'auto\' if \'$(var config)\' == \'\' else \'\'')"
       description="The adaptation method. By default the config's; without a config, auto"/>
  <arg name="device" default="" description="auto, cpu or cuda. Empty leaves it to the config"/>
  <arg name="seed" default="" description="Empty leaves it to the config"/>
  <arg name="namespace" default="sim" description="Keeps simulated waypoints away from a robot"/>

  <include file="$(find-pkg-share vln_tta_ros)/launch/shut_down_on_exit.launch.py"/>

  <group>
    <push-ros-namespace namespace="$(var namespace)"/>
    <set_parameters_from_file filename="$(var config)" if="$(eval '\'$(var config)\' != \'\'')"/>
    <!-- A node reads launch.NAME as NAME. A plain NAME would lose to a config's section for it. -->
    <set_parameter name="launch.lockstep" value="true"/>
    <set_parameter name="launch.benchmark" value="true"/>
    <set_parameter name="launch.state_dir" value="$(var state_dir)"/>
    <set_parameter name="launch.policy" value="$(var policy)" if="$(eval '\'$(var policy)\' != \'\'')"/>
    <set_parameter name="launch.adapt" value="$(var adapt)" if="$(eval '\'$(var adapt)\' != \'\'')"/>
    <set_parameter name="launch.device" value="$(var device)" if="$(eval '\'$(var device)\' != \'\'')"/>
    <set_parameter name="launch.seed" value="$(var seed)" if="$(eval '\'$(var seed)\' != \'\'')"/>

    <node pkg="vln_tta_ros" exec="navigator" output="screen"/>
    <node pkg="vln_tta_ros" exec="adapter" output="screen"/>
    <node pkg="vln_tta_ros" exec="sim_bridge" output="screen">
      <param name="launch.dataset" value="$(var dataset)" type="str"/>
      <param name="launch.split" value="$(var split)" type="str"/>
      <param name="launch.data" value="$(var data)" type="str"/>
      <param name="launch.features" value="$(var features)" type="str"/>
      <param name="launch.panoramas" value="$(var panoramas)" type="str"/>
      <param name="launch.order" value="$(var order)" type="str"/>
      <param name="launch.limit" value="$(var limit)"/>
      <param name="launch.out" value="$(var out)" type="str"/>
    </node>
  </group>
</launch>
