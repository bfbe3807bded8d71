"""Per-building parameters for federated learning: adapters, gates and heads."""
