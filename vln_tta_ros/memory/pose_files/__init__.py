"""Reading named poses from the YAML, JSON and CSV files that people already have.

A file becomes a tree of text (`trees`) or a table (`tables`), in which its entries are found
(`search`). Each entry's keys are understood (`fields`), and its values converted (`values`).
"""

from vln_tta_ros.memory.pose_files.reading import POSE_SUFFIXES, read_poses

__all__ = ["POSE_SUFFIXES", "read_poses"]
