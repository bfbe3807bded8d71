"""The kinds of view features. Policy folders and bags store these names, so they never change."""

CAPTIONS = "blip-captions"
"""Words for each view, whichever encoder made them."""
CLIP = "clip-vit-b32"
COLOURS = "colour-histogram"
RESNET = "resnet152-places365"
VIT = "vit-b16"
VIT_END_TO_END = "vit-b16-hamt-e2e"
