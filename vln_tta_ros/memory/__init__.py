"""The graph of remembered places, and route search over it."""
