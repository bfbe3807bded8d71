"""Reading parameter files, which hold the settings of all nodes."""
