"""Scores results against references."""
