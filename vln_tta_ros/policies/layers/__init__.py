"""Network layers that several policies share."""
