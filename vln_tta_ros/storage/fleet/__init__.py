"""Stored state of federated learning: checkpoints and received policies."""
