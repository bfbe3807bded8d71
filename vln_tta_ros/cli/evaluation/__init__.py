"""Subcommands that run and score benchmarks."""
