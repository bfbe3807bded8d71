# Where a body is, in the map frame.
std_msgs/Header header
string building
float64 x
float64 y
float64 yaw
