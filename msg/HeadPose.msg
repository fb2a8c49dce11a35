# One person's head, fused from all cameras.

uint32 person                   # kept through an absence of up to remember_s; no face is recognised
geometry_msgs/Pose pose         # m, midway between the ears; x points out of the face, z out of the crown
float64[9] position_covariance  # m^2, row by row; zero for a position from your own tracker
geometry_msgs/Vector3 velocity  # m/s, in the frame of the header
float64 yaw                     # rad, counter-clockwise from the room's +x, in (-pi, pi]
float64 yaw_std                 # rad, the root mean square turn of the distribution from yaw
float64 tilt                    # rad, upwards; NaN if not estimated, and the pose is then level
float64 roll                    # rad, positive when it leans to its right; NaN as for tilt
float64 seen_yaw                # rad, as this instant's views alone say; NaN if none sees the head
float64 seen_tilt               # rad, likewise
float32[] distribution          # 360 one-degree classes of yaw, starting at 0; sums to 1
string[] cameras                # those that see the head, the most frontal first; none if it coasts
