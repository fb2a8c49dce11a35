"""What the nodes show of a room: markers, images, words and the persons of ROS4HRI."""
