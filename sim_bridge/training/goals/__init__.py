"""Training the goal scorer, and calibrating a policy's confidence."""
