"""The navigator's logic, without ROS: it carries out each step of a plan with a body."""
