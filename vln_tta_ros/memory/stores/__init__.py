"""The files in which a building is stored. Go through `Building` to read or change them."""
