"""`bench faults`: breaking our own processes and files, and counting what is lost."""
