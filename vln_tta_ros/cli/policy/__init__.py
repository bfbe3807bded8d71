"""Subcommands that train or import a policy."""
