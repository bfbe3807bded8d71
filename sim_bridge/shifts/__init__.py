"""Seeded shifts of what a policy sees and reads, for measuring how methods adapt."""
