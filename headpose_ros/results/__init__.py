"""Writes and reads the tables that a run leaves."""
