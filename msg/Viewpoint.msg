# Where a camera is and what it covers, so that receivers need no calibration.

string camera
geometry_msgs/Pose pose  # of its optical frame (z forward, y down), in the frame of the header
float64[4] bounds        # left, top, right and bottom of its image, as x/z and y/z
uint32 shot              # counts the cuts in its images; nobody is followed across one
