"""Places cameras of which little or nothing is known."""
