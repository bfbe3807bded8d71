"""Subcommands that operate or inspect a robot."""
