"""Runs the stages together: those of a room as one, and those of a camera in a process."""
