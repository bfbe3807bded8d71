"""Plain data, geometry, protocols and errors. Imports nothing else of the project."""
