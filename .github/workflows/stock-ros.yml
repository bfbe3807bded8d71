# The tests and the launch files on stock ROS. The project has not run this workflow yet.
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
      - name: Make room for torch
        run: sudo rm -rf /usr/share/dotnet /usr/local/lib/android
      - name: Build
        run: docker build --build-arg ROS_DISTRO=${{ matrix.distro }} -t vln_tta_ros .
      - name: Run the launch files
        run: docker run --rm --network none vln_tta_ros src/vln_tta_ros/tools/try_launch_files.sh
      - name: Test
        run: >-
          docker run --rm --network none --shm-size 1g vln_tta_ros
          colcon test --return-code-on-test-failure --event-handlers console_direct+
