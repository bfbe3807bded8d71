"""Downloading the public data sets into a data root."""
