"""ROS helpers that all nodes share: topics, parameters, conversion and process control."""
