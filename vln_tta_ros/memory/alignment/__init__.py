"""Finding how a remade map lies against the one that a building belongs to."""
