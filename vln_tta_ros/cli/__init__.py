"""The vln-tta command, one module a verb."""
