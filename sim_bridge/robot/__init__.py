"""A simulated robot in the generated house, in continuous space."""
