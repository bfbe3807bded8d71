"""The journal of episodes, and their bags and messages."""
