"""Reads and writes bags, videos and folders of pictures."""
