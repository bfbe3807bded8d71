"""The sequence-to-sequence agent for CVDN, with its low-level actions."""
