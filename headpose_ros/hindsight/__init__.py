"""What a whole recording tells that a live room cannot know."""
