# What fusion has found out about one camera, and applies to its views.

string camera
float64 time_offset_s        # added to its stamps, beyond the room file's time_offset_s
Viewpoint[<=1] viewpoint     # where it really is, if that is not where its views say
float64 turn                 # rad, between that pose and the one that its views say
float64 height_m             # of a lone, uncalibrated camera above the floor; else NaN
