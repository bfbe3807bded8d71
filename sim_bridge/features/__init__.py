"""Precomputed view features, objects and panoramas of a data set."""
