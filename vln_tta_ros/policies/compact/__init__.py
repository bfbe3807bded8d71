"""The compact recurrent policy, which trains on a CPU."""
