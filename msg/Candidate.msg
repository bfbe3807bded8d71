# A place that the body can move to.
string place                    # The body's own id: not empty, and not "STOP".
geometry_msgs/Point position    # In the frame of the message that carries it.
bool between_places             # Only as a route's last hop: a pose to drive to, which is no place.
