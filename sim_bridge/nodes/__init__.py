"""The simulator on ROS topics."""
