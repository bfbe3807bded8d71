"""Data sets, the graph simulator, the generated house, metrics and reports."""
