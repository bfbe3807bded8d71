"""The built-in adaptation methods, one module each."""
