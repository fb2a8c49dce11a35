"""The cameras' views of heads as rays, and as instants, for fusion and calibration alike."""
