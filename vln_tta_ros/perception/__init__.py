"""From pixels to view features."""
