"""What a room is, and the files that describe one."""
