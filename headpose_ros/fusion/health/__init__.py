"""What the cameras say about each other, and whether a result made from them can be trusted."""
