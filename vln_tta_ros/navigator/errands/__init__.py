"""Carrying out typed requests: questions, named places, goals and routes."""
