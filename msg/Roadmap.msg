# A body's places and ways. It sends one with its answer to each look. Without places, it has none.
std_msgs/Header header
string episode_id               # Of the look.
string building
string[] places                 # Ids, as in observations.
float64[] x
float64[] y
uint32[] ways                   # Indices into places, two for each way.
bool[] one_way                  # For each way, whether it leads only from its first place. May be empty.
