"""The pilot's logic, without ROS or torch: observing, proposing waypoints and driving."""
