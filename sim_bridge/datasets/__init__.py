"""The benchmarks: a reader for each, and where their files lie."""
