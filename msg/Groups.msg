# Who is with whom. Published for each HeadPoses. A change shows once it has held for 1.5 s.

std_msgs/Header header  # that of the poses
Group[] groups
