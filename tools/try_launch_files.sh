#!/usr/bin/env bash
# Runs each launch file through an episode and a tour, on this machine only. Source the workspace first.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/launch_helpers.sh"

timeout 300 ros2 launch vln_tta_ros sim.launch.xml limit:=3 "out:=$scratch/a run" < /dev/null
grep '"episodes": 3' "$scratch/a run/metrics.json"

for name in robot fleet; do
    log=$scratch/$name.log
    # A namespace of its own, so that no robot in the same domain hears a goal.
    ros2 run vln_tta_ros sim_robot --ros-args -r "__ns:=/try_$name" -p has_map:=true \
        -p speed:=3.0 < /dev/null &>> "$log" &
    ros2 launch vln_tta_ros "$name.launch.xml" "namespace:=try_$name" use_sim_time:=true \
        policy:=demo respawn:=true console:=true console_port:=0 \
        "state_dir:=$scratch/$name state" < /dev/null &>> "$log" &
    for sign in 'vln-tta say' 'Ready, with' 'Loaded on' 'Learning from' 'console is at'; do
        await "$sign" "$log"
    done
    instruction=$(sed -n 's/.*vln-tta say "\(.*\)"/\1/p' "$log")
    timeout 600 vln-tta say --namespace "/try_$name" "$instruction" < /dev/null || { cat "$log"; exit 1; }
    timeout 600 vln-tta tour --namespace "/try_$name" < /dev/null || { cat "$log"; exit 1; }
    stop_jobs
done
echo "All three launch files ran."
