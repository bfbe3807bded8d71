"""The navigator node, which runs the policy on each instruction."""
