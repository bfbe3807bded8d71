"""Benchmark runs, their metrics and their result files."""
