"""The RecBERT policy (Hong et al., 2021)."""
