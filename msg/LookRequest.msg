# Opens an episode. The body stays where it is, and answers with an Observation.
std_msgs/Header header
string episode_id
uint32 sequence
bool pose_only                  # No answer in this episode needs a picture or view features.
bool glance                     # Key frames will do in this episode, so the body need not turn for a panorama.
