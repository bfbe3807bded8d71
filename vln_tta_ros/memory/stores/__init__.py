"""The files in which a building is stored. Only `Building` reads and writes a state folder's."""
