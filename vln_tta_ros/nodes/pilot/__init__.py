"""The pilot node, which connects the navigator to a robot's sensors and to Nav2."""
