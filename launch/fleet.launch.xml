<?xml version="1.0"?>
<!-- robot.launch.xml, whose arguments all apply, and beside it the robot's client in a fleet. -->
<launch>
  <arg name="server" default="127.0.0.1:8000" description="Where federate serve listens"/>
  <arg name="keys" default="" description="This robot's folder from federate keys"/>
  <arg name="client_command" default="$(exec-in-pkg vln-tta vln_tta_ros)"
       description="A vln-tta that has Flower. On Humble, that of a Python 3.11 environment"/>

  <include file="$(find-pkg-share vln_tta_ros)/launch/robot.launch.xml"/>

  <!-- It needs no ROS: it shares the navigator's state folder. Empty flags leave it to the config. -->
  <executable name="fleet_client" output="screen" if="$(var navigator)"
              cmd="$(var client_command) federate join --server=$(var server) --keys=$(var keys)
                   --config=$(var config) --policy=$(var policy) --state=$(var state_dir)
                   --device=$(var device) --namespace=$(var namespace) --default-policy=indoor-v2"/>
</launch>
