# The body's one answer to a LookRequest or a Waypoint.
uint8 ARRIVED=0                 # Also the answer to a look.
uint8 BLOCKED=1                 # The body is at the place below, short of the waypoint.
uint8 CANCELLED=2               # The body calls the episode off. Only the last two fields are read.
uint8 REJECTED=3                # The body, or its operator, refused to try.

std_msgs/Header header          # The frame must not jump during an episode.
string episode_id               # Of the request.
uint32 sequence                 # Of the request.
uint8 outcome

string building
string place
geometry_msgs/Pose pose         # The camera's position; +x is the way that the robot faces.
Candidate[] candidates
SeenObject[] objects            # Only for policies that name an object.

# Fill one of these three. A panorama is equirectangular, and its centre looks along +x.
ViewFeatures views
sensor_msgs/Image panorama
sensor_msgs/CompressedImage compressed_panorama

KeyFrame[] key_frames           # Optional: the same pictures, placed on the map. A glance has only these.

bool between_places             # The body stands at no place, so this is not remembered.
bool docked                     # It is on its dock. Candidates and the picture may then be missing.
bool battery_low                # A tour or a patrol should end.
uint16 error_code               # Optional, with CANCELLED: why, as a constant of Reply.
string message                  # Optional, with CANCELLED or BLOCKED: why, for people.
