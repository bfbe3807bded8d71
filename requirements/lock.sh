#!/usr/bin/env bash
# Rewrites the three lock files in this folder. Needs uv.
set -euo pipefail
cd "$(dirname "$0")"
resolve() { uv pip compile --quiet --universal --python-version 3.10 --no-header --no-annotate "$@"; }
header='# Written by lock.sh.'

# One person publishes the ROS wheels, so they are pinned by hash.
{ echo "$header"; resolve --generate-hashes ros-wheels.in |
    awk '/^[a-z]/ { keep = /^ros-/ } keep'; } > ros-wheels.lock
{ echo "$header What the ROS wheels need from elsewhere."; resolve ros-wheels.in |
    grep -v '^ros-'; } > ros-tools.lock
# Constraints only: torch's CUDA libraries are left to the build of torch that pip finds.
{ echo "$header"; echo 'torch==2.13.0' | resolve - runtime.txt browser.txt captions.txt federated.txt mcp.txt development.txt ros-tools.lock |
    grep -Ev '^(nvidia-|cuda-|triton)'; } > constraints.lock
