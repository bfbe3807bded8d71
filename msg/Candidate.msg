# A place that the body can move to.
string place                    # The body's own id: not empty, and not "STOP".
geometry_msgs/Point position    # In the frame of the message that carries it.
