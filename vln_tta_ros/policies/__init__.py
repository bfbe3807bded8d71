"""The networks, their planners and checkpoint import."""
