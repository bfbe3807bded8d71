"""Working out a robot's config from what it publishes, and from Nav2's parameters."""
