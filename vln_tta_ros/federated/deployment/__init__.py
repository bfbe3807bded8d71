"""The app on a real SuperLink and real SuperNodes."""
