"""Image decoding, panorama stitching and view projection."""
