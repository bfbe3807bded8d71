"""The tasks: one file for each kind of step, named after it, with a function `run`."""
