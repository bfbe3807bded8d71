# The navigator's decision. The body answers each one, a stop too, with an Observation.
std_msgs/Header header
string episode_id
uint32 sequence                 # One more than the episode's previous request.

geometry_msgs/Pose pose         # Where the route ends, facing the way of travel.
string viewpoint                # The id of that place.
Candidate[] route               # The places to pass, in order. A stop may have a route too.
bool stop                       # The episode ends there.
string object_id                # In the last waypoint: the object asked for, if one is named.
bool unchecked                  # No body has confirmed that the way is free. It gets no answer.

string action                   # The chosen one of the actions.
string[] actions                # Place ids and "STOP".
float64[] probabilities         # Of each action, with the branches combined.
bool auxiliary_used             # Whether the auxiliary branch took part.
uint64 weights_version          # Of the auxiliary branch. 0 is the policy as it was loaded.

bool dock                       # Dock. A body that cannot answers REJECTED. A route leads to the
                                # place named "dock", for a body that finds its dock only from there.
bool turn                       # With no route: turn on the spot until the body faces as the pose does.
bool undock                     # With no route: leave the dock. Sent only after an answer with docked.
