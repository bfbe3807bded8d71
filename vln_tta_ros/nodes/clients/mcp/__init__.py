"""The robot as a server of the Model Context Protocol, for language-model agents."""
