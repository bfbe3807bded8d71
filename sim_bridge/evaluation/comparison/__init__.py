"""Methods side by side on the same streams, each paired with the frozen policy."""
