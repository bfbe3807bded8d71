# An object that the policy may name as the one asked for.
string id
float64 heading                 # Radians clockwise from +y, as the views are.
float64 elevation

# Its box, in pixels of a 640 x 480 view.
float64 x
float64 y
float64 width
float64 height

# Fill the one that the policy reads.
string label
float32[] vector
