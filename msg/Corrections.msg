# All corrections that are in force. Latched, and sent again whenever one changes.

std_msgs/Header header   # from when they hold, and the room frame
Correction[] cameras
