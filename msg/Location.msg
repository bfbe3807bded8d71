# Where a body is, in the map frame. The pilot repeats it for as long as it knows the pose.
std_msgs/Header header
string building
float64 x
float64 y
float64 yaw
