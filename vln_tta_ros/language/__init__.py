"""Parsing the text of a request into a plan. It needs no torch, no ROS and no robot."""
