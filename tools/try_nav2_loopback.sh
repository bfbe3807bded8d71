#!/usr/bin/env bash
# Drives real Nav2 in its loopback simulation (Jazzy), under its lifecycle manager, on this machine
# only. Source the workspace first. The project has not run this script yet.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/launch_helpers.sh"
log=$scratch/nodes.log

cat > "$scratch/robot.yaml" << END
/**:
  ros__parameters:
    {policy: demo, autostart: false, adapt: none, behavior_tree: no_recoveries, sensor_timeout: 5.0}
END
# The simulation has no camera. A grey picture makes the policy wander, which is enough.
pixels=$(printf '128,%.0s' $(seq 2048))
picture="{header: auto, width: 64, height: 32, step: 64, encoding: mono8, data: [${pixels%,}]}"
start="{header: {frame_id: map}, pose: {pose: {position: {x: -2.0, y: -0.5}}}}"

ros2 launch nav2_bringup tb3_loopback_simulation.launch.py use_rviz:=False < /dev/null &>> "$log" &
ros2 topic pub --use-sim-time -r 5 camera/image_raw sensor_msgs/Image "$picture" &> /dev/null &
timeout 120 ros2 topic pub --times 3 initialpose geometry_msgs/PoseWithCovarianceStamped "$start"
await 'lifecycle_manager_navigation.*Managed nodes are active' "$log"

ros2 launch vln_tta_ros robot.launch.xml use_sim_time:=true "config:=$scratch/robot.yaml" \
    "state_dir:=$scratch/state" < /dev/null &>> "$log" &
ros2 run nav2_lifecycle_manager lifecycle_manager --ros-args -r __node:=vln_manager \
    -p 'node_names:=[pilot, navigator]' -p autostart:=true -p bond_timeout:=0.0 &>> "$log" &
await 'vln_manager.*Managed nodes are active' "$log"

vln-tta doctor --config "$scratch/robot.yaml" --set use_sim_time=true
vln-tta say "Walk forward through the door, and stop in the kitchen." < /dev/null &>> "$log" &
await 'Goal succeeded' "$log"
vln-tta stop
await 'Episode .* has ended' "$log"
echo "Nav2 has reached a waypoint of the pilot's."
