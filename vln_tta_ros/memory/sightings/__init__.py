"""What the camera has seen, where on the map it lies, and the search among it by words."""
