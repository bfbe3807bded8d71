# A place that fits a description.
string place                    # Its id. Empty for a named pose between places.
string name                     # Its name, if the description is one.
float64 x                       # In the map frame.
float64 y
float64 yaw                     # Which way to face there.
float64 score                   # From 0 to 1: its surroundings' share of the fit. 1 for a name.
