"""What the nodes do, without ROS."""
