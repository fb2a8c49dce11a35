"""From head poses to who is with whom, and who nods."""
