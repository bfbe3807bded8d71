"""What lies on disk: the journal of episodes and the versioned weights."""
