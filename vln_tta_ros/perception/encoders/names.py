"""The names of view encoders. Policy folders and bags store them, so they never change."""

CAPTIONS = "blip-captions"
COLOURS = "colour-histogram"
RESNET = "resnet152-places365"
VIT = "vit-b16"
VIT_END_TO_END = "vit-b16-hamt-e2e"
