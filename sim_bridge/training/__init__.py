"""Training runs on a data set."""
