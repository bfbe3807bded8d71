# shellcheck shell=bash
# For the scripts that try launch files: a scratch folder, local discovery, and waiting on a log.
set -euo pipefail
set -m  # without job control, background jobs would ignore SIGINT
scratch=$(mktemp -d)
export ROS_HOME=$scratch ROS_DOMAIN_ID=$((RANDOM % 100 + 1)) ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
[[ ${ROS_DISTRO:-} != humble ]] || export ROS_LOCALHOST_ONLY=1
unset ROS_STATIC_PEERS ROS_DISCOVERY_SERVER

stop_jobs() {
    for job in $(jobs -p); do kill -INT -- "-$job" 2> /dev/null || true; done
    wait
}
trap 'stop_jobs; rm -rf "$scratch"' EXIT

await() {
    for _ in $(seq 120); do grep -qs "$1" "$2" && return; sleep 1; done
    cat "$2"
    return 1
}
