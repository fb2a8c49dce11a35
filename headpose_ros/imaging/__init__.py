"""Cuts and compares parts of images."""
