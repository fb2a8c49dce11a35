"""ROS messages to observations and back, without rclpy."""
