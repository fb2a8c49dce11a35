"""Fits cameras to the heads that they see: to place them, to correct them, and to judge them."""
