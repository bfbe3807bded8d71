"""The subcommands about a building: its roadmap, and the memory of its places."""
