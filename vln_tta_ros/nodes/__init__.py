"""Thin ROS shells around the runtime."""
