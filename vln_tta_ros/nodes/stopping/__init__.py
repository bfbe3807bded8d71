"""Halting the robot, whoever drives it, and confirming that it stands still."""
