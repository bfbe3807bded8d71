"""The HAMT policy (Chen et al., 2021)."""
