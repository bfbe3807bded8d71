"""The speaker, which scores and generates instructions for a route."""
