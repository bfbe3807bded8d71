"""Free space, doorways and waypoint proposals from range data."""
