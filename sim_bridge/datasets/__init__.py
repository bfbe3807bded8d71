"""The data sets: one reader class for each, listed in `registry.py`."""
