"""SigLIP (Zhai et al., 2023), the image-text model behind the default caption encoder."""
