"""A fleet in one process, with a client for each building of a benchmark."""
