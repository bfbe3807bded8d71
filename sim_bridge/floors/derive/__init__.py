"""Making `floors/` from the top-down semantic renders of Hahn et al. (2021)."""
