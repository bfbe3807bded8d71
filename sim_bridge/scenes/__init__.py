"""Textured worlds for the simulated robot: read from a folder, or built in code."""
