# A body's places and ways. It sends one with its answer to each look. Without places, it has none.
std_msgs/Header header
string episode_id               # Of the look.
string building
string[] places                 # Ids, as in observations.
float64[] x
float64[] y
uint32[] ways                   # Indices into places, two for each way.
bool[] one_way                  # For each way, whether it leads only from its first place. May be empty.

# Optional: the floor round the places, on which the navigator puts what a camera sees.
uint8[] floor                   # A grey PNG, with rows along y. 0: an obstacle; 1: unknown; 2: kept out;
                                # 3: free, but too narrow for the robot; 4: it has room there.
float64 floor_resolution        # Metres for a pixel.
geometry_msgs/Pose floor_origin # The corner of its first pixel.
