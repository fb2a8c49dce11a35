"""Fits cameras to the heads that they have seen: their poses, lenses and clocks."""
