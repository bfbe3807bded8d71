"""The DUET policy (Chen et al., 2022)."""
