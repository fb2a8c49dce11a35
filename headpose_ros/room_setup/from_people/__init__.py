"""Calibrates cameras from the people who walk about in front of them."""
