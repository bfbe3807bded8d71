"""Furnished houses, built in code from a seed."""
