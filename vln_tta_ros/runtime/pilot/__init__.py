"""What the pilot does, without ROS and without torch: look, offer waypoints, and drive."""
