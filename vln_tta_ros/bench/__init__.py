"""Benchmarks of the package's speed and fault tolerance, run by `vln-tta bench`."""
