"""The ROS nodes, which connect the runtime to topics, services and actions."""
