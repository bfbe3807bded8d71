# A place that fits a description.
string place                    # Its id. Empty for a named pose between places.
string name                     # Its name, if the description is one.
float64 x                       # In the map frame.
float64 y
float64 yaw                     # Which way to face there.
float64 score                   # From 0 to 1. For a sighting, the probability that it is the thing.
                                # For stored captions, its surroundings' share of the fit. 1 for a name.

bool is_sighting                # A camera has seen it. The pose above is where to stand, and:
geometry_msgs/Point thing       # where the thing itself is;
builtin_interfaces/Time seen    # when it was last seen, as a date. 0 if that is not known;
sensor_msgs/CompressedImage picture     # a JPEG of it. Empty if none is kept.
