"""Which nodes a room has, and how launch and the commands start them."""
