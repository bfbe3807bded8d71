"""Training a policy from a world and a teacher."""
