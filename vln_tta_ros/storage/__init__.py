"""The stored formats: the journal, weights, places, maps and fleet state."""
