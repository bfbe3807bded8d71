"""Importing the checkpoints that the authors of published policies have released."""
