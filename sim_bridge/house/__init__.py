"""Seeded, generated houses with rendered panoramas: a demonstration, not a benchmark."""
