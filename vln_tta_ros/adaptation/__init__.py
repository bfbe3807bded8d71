"""Test-time adaptation: the two branches, the method interface, and the built-in methods."""
