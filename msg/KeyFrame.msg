# A picture that is placed on the map. The navigator remembers what it shows, and where.
std_msgs/Header header          # The map frame, and the picture's own stamp.
string building
geometry_msgs/Pose pose         # Of the camera at that stamp: +x is its line of sight, and +z its up.
float64 width_angle             # Radians across the picture. 2 pi means an equirectangular one.
float64 height_angle
sensor_msgs/CompressedImage picture     # Undistorted and centred. In an Observation, empty means its panorama.
uint32 range_columns            # Optional, from a depth camera: a coarse grid over the picture,
float32[] ranges                # of the metres along each ray, row by row. NaN is unknown.
