"""The logic of the nodes, without ROS."""
