# The tests and the launch files on stock ROS, and a real Nav2.
# The project has not run this workflow yet.
name: Stock ROS
on: [push, pull_request]
permissions:
  contents: read

jobs:
  stock-ros:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        distro: [jazzy, humble]
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: docker build --build-arg ROS_DISTRO=${{ matrix.distro }} -t vln_tta_ros .
      - name: Load the image model without a network
        run: >-
          docker run --rm --network none vln_tta_ros
          python3 src/vln_tta_ros/tools/prepare_image_model.py
      - name: Run the launch files
        run: docker run --rm --network none vln_tta_ros src/vln_tta_ros/tools/try_launch_files.sh
      - name: Test
        run: >-
          docker run --rm --network none --shm-size 1g -e ROS_PYTHON_CHECK_FIELDS=1 vln_tta_ros
          colcon test --return-code-on-test-failure --event-handlers console_direct+

  nav2-loopback:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Build, with Nav2
        run: |
          docker build --build-arg ROS_DISTRO=jazzy -t vln_tta_ros .
          docker build -t with_nav2 - <<'END'
          FROM vln_tta_ros
          RUN apt-get update && apt-get install -y ros-jazzy-nav2-bringup ros-jazzy-nav2-loopback-sim
          END
      - name: Drive in Nav2's loopback simulation
        run: >-
          docker run --rm --network none --shm-size 1g with_nav2
          src/vln_tta_ros/tools/try_nav2_loopback.sh
