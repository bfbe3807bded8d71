"""The rows of `bench speed`."""
