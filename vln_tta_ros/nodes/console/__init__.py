"""The console node, which connects the web page to a robot's public interfaces."""
