"""View encoders, which turn a panorama into the features that a policy reads."""
