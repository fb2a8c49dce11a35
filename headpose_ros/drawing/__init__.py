"""Draws heads, videos and the steps of the ferns."""
