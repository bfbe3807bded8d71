"""The graph simulator."""
