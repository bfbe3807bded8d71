"""The goal scorer, which ranks a building's places by a description."""
