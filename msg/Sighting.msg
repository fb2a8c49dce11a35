# Where one camera sees one head.

uint32 track               # stays the same while this camera follows this head
geometry_msgs/Vector3 ray  # unit vector from the camera to the head, in the frame of the header
float64 angular_size       # rad, the head's height
float64 probability        # 0 to 1, that this is an unhidden head
HeadPosition[<=1] given    # filled where the position came from your own tracker
float64 still_s            # s, for how long its picture has not changed
float32[] appearance       # 20 numbers for the colours of hair and clothes; none if remember_s is 0
