"""The size of a head, and of the pictures cut around it."""

HEAD_HEIGHT_M = 0.23
USUAL_SIZE_BIAS = 0.05
"""With their hair, the validation people's heads look this much taller than that."""
USUAL_EAR_HEIGHT_M, EAR_HEIGHT_SHARE = 1.6, 0.93
"""Of an adult who walks in shoes, and as a share of anyone's height."""
SEATED_EAR_HEIGHT_M = 1.2
HEAD_ASPECT = 0.75
"""Width over height, between a face (0.67) and a profile (0.85)."""
STANDARD_CROP_HEADS = 1.43
"""The side of a standard crop, in head heights."""
CROP_MARGIN = 1.25
"""A travelling crop is this much wider than a standard one, so that alignment can move in it."""
CROP_PX = 64
"""The side of a travelling crop."""
CROP_HEAD_PX = CROP_PX / (STANDARD_CROP_HEADS * CROP_MARGIN)
"""The height of a head in a travelling crop."""
