"""The ViT-B/16 view encoder that HAMT and DUET use."""
