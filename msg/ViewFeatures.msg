# A panorama as 36 views, fixed to the frame and not to the robot. View 12 r + c looks
# 30 c degrees clockwise from +y, and 30 (r - 1) degrees up. Fill vectors or captions.
string encoder                  # What made them. Empty or "precomputed" if that is unknown.
float32[] vectors               # 36 rows of one length, end to end.
string[] captions               # 36 texts.
