"""The floors of the Matterport3D buildings, as Nav2 maps."""
