"""The vln-tta command, with one module for each subcommand."""
