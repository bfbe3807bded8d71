"""Processing sensor data: panoramas, view features and free space."""
